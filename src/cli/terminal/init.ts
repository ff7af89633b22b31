/** What init prints. */
import type { InitResult } from '../../job/init.ts';
import { bundle } from '../../core/messages.ts';
import { count } from '../../core/format.ts';
import type { Printer } from '../planCommand.ts';
import { planArguments } from '../printable.ts';

const messages = bundle('subset.init');

type InitFlags = { org: string; dir: string; plan?: string; mask: boolean };

/** The half of a relationship that is not the object's own name. For `Contact.AccountId`: `AccountId` on Contact's line, `Contact` on Account's. */
function otherHalfOf(object: string, via: string): string {
  const [child = via, field = via] = via.split('.');
  return child === object ? field : child;
}

function reasonText({ name, role, via }: InitResult['objects'][number], startingRows: number | undefined): string {
  if (role !== 'start') return messages.getMessage(`role.${role}`, via ? [otherHalfOf(name, via)] : []);
  if (startingRows === undefined) return messages.getMessage('role.startUncounted');
  return messages.getMessage('role.start', [count(startingRows)]);
}

/** What the new plan holds, and the command to run next. */
export function showInit(out: Printer, result: InitResult, flags: InitFlags): void {
  const { path, startingRows, objects, wiped, blockers } = result;
  out.showTable({
    data: objects.map((object) => ({
      object: object.name,
      why: reasonText(object, startingRows),
      key: object.externalId,
      ...(flags.mask && { masked: object.masked.length, clear: object.clear.length }),
    })),
  });
  const referenceData = objects.filter((object) => object.referenceData).map(({ name }) => name);
  if (referenceData.length > 0) out.log(messages.getMessage('info.referenceData', [referenceData.join(', ')]));
  if (wiped.length > 0) out.log(messages.getMessage('info.refresh', [wiped.join(', ')]));
  if (blockers.length > 0) out.log(messages.getMessage('info.blockers', [blockers.join(', ')]));
  if (flags.mask) out.log(messages.getMessage('info.mask'));
  if (result.usesOrgClassification === false) out.log(messages.getMessage('info.noOrgClassification'));
  out.log(messages.getMessage('info.written', [path, `--target-org ${flags.org}${planArguments(flags)}`]));
}
