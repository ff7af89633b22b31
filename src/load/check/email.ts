import { maySendEmail, orgMaySendEmail, sendsEmail } from '../../automation/email.ts';
import type { Automation } from '../../automation/model.ts';
import { nameOf } from '../../automation/pauseList.ts';
import { bundle } from '../../core/messages.ts';
import { SetupApi } from '../../org/setup/setupApi.ts';
import { isWritten } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('automation.email');

/** Finds out whether a load would email real people. Each question is put to the org only if the ones before it leave doubt. */
export class EmailCheck {
  readonly #context: CheckContext;
  readonly #items: Automation[];
  readonly #api: SetupApi;
  readonly #checked = new Set<Automation>();
  #lastRisk?: string;
  #orgMaySend?: Promise<boolean>;

  /** `items` are those of the job, whose states change when the pause is carried out. */
  constructor(context: CheckContext, items: Automation[]) {
    this.#items = items;
    this.#context = context;
    this.#api = new SetupApi(context.org);
  }

  /** The risk is a warning as well as a question, since --no-prompt skips the question. */
  async warn({ dryRun }: { dryRun: boolean }): Promise<void> {
    this.#lastRisk = await this.#risk();
    const key = dryRun ? 'warning.wouldSendEmail' : 'warning.maySendEmail';
    if (this.#lastRisk) this.#context.diagnostics.info(messages.getMessage(key, [this.#lastRisk]));
  }

  /** Asks about what the last `warn` found, if anything. */
  async confirm(ask: (risk: string) => Promise<void>): Promise<void> {
    if (this.#lastRisk) await ask(this.#lastRisk);
  }

  /**
   * Says what would send email, and to which fields. Undefined if nothing would. A later call tells only of the items
   * that were to be paused at the time of an earlier one, and are locked after all.
   */
  async #risk(): Promise<string | undefined> {
    const stayingOn = this.#items.filter(
      (item) => item.state !== 'paused' && maySendEmail(item) && !this.#checked.has(item),
    );
    for (const item of stayingOn) this.#checked.add(item);
    if (stayingOn.length === 0) return undefined;

    const addresses = this.#deliverableAddresses();
    if (addresses.length === 0) return undefined;

    const sends = await Promise.all(stayingOn.map((item) => sendsEmail(this.#api, item)));
    const senders = stayingOn.filter((_item, index) => sends[index]);
    if (senders.length === 0) return undefined;

    this.#orgMaySend ??= orgMaySendEmail(this.#api);
    if (!(await this.#orgMaySend)) return undefined;
    return messages.getMessage('risk', [this.#context.org.name, senders.map(nameOf).join(', '), addresses.join(', ')]);
  }

  /** Rows that are in the org already count too, because a new case's alert can go to its contact. */
  #deliverableAddresses(): string[] {
    const { stage } = this.#context;
    const tables = stage.tables.filter(isWritten);
    if (!tables.some((table) => stage.totals.withAction(table, 'insert', 'update', 'matchAfterParent') > 0)) return [];
    return tables.flatMap((table) =>
      table.fields
        .filter(({ type }) => type === 'email')
        .flatMap(({ name }) => {
          const rows = stage.totals.withDeliverableAddress(table, name);
          return rows > 0 ? messages.getMessage('addresses', [rows, `${table.describe.name}.${name}`]) : [];
        }),
    );
  }
}
