import { VERIFY_STAGES, verifySubset, type VerifyResult } from '../../job/verify.ts';
import { bundle } from '../../messages.ts';
import { count } from '../../ux/figures.ts';
import { PlanCommand, planFlags } from '../../ux/planCommand.ts';

const messages = bundle('subset.verify');

const DIFFERENCES_SHOWN = 50;
const LETTERS_SHOWN = 100;

const shorten = (value?: string | null) =>
  value && value.length > LETTERS_SHOWN ? `${value.slice(0, LETTERS_SHOWN)}…` : value;

export default class Verify extends PlanCommand<VerifyResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = planFlags;

  public async run(): Promise<VerifyResult> {
    const { flags } = await this.parse(Verify);
    const result = await this.runJob(
      flags,
      { title: messages.getMessage('title'), stages: VERIFY_STAGES },
      verifySubset,
    );
    const objects = result.sets.flatMap(({ set, objects }) =>
      objects.map(({ name, ...counts }) => ({ ...(result.sets.length > 1 && { set }), object: name, ...counts })),
    );
    this.showTable({ data: objects });
    if (result.total === 0) {
      this.log(messages.getMessage(objects.some(({ read }) => read > 0) ? 'same' : 'noRows'));
      return result;
    }
    const shown = result.differences.slice(0, DIFFERENCES_SHOWN);
    this.showTable({
      data: shown.map(({ object, row, kind, field, expected, actual }) => ({
        object,
        row,
        kind,
        field,
        file: shorten(expected),
        org: shorten(actual),
      })),
    });
    this.log(messages.getMessage('different', [count(result.total)]));
    if (shown.length < result.total) this.log(messages.getMessage('shownInPart', [shown.length]));
    process.exitCode = 1;
    return result;
  }
}
