import { bundle } from '../core/messages.ts';
import type { SetupApi } from '../org/setup/setupApi.ts';
import { AUTOMATION_KINDS, type AutomationKind } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import type { Automation, Listed, ListingContext } from './model.ts';
import { withRollUpParents } from './rollUps.ts';
import { AUTOMATION_TYPES } from './switchers.ts';
import { causeOfError } from './switching.ts';

const messages = bundle('automation');

/** The org's automation. It never throws: a kind that the org will not list is left out. */
export class Listing {
  /** What a user who has asked for a pause must know, because it stays on. */
  readonly warnings: string[] = [];
  /** The automation of the whole org, active or not. It lacks the `unlistedKinds`. */
  readonly all: Listed[] = [];
  /** The kinds that the org would not list. */
  readonly unlistedKinds = new Set<AutomationKind>();
  readonly #api: SetupApi;
  readonly #kindsToPause: readonly AutomationKind[];
  readonly #lists: Array<Promise<Listed[]>>;

  /** The queries start at once, since they do not depend on the job's objects. */
  constructor(api: SetupApi, kindsToPause: readonly AutomationKind[]) {
    this.#api = api;
    this.#kindsToPause = kindsToPause;
    this.#lists = AUTOMATION_KINDS.map((kind) => this.#ask(kind, (context) => AUTOMATION_TYPES[kind].list(context)));
  }

  /** What is active on the objects, and on the parents that their roll-ups save. */
  async activeOn(written: string[]): Promise<Automation[]> {
    const listed = (await Promise.all(this.#lists)).flat();
    const hasOthers = listed.some((item) => item.isActive && !objectAmong(written, item));
    const objects = hasOthers ? await withRollUpParents(this.#api, written) : written;
    const { candidates = [], others = [] } = Object.groupBy(listed, (item) =>
      item.isActive && (!item.object || objectAmong(objects, item)) ? 'candidates' : 'others',
    );
    const inspections = [...Map.groupBy(candidates, ({ kind }) => kind)].map(([kind, items]) =>
      this.#ask(kind, async (context) => (await AUTOMATION_TYPES[kind].inspect?.(context, items)) ?? items),
    );
    const inspected = (await Promise.all(inspections)).flat();
    this.all.push(...inspected, ...others);
    return inspected
      .flatMap((item): Automation[] => {
        const object = objectAmong(objects, item);
        return item.isActive && object ? [{ ...item, object, state: 'active' }] : [];
      })
      .sort(inListOrder);
  }

  async #ask(kind: AutomationKind, read: (context: ListingContext) => Promise<Listed[]>): Promise<Listed[]> {
    const willPause = this.#kindsToPause.includes(kind);
    const warn = (text: string): void => {
      if (willPause) this.warnings.push(text);
    };
    try {
      return await read({ api: this.#api, willPause, warn });
    } catch (error) {
      this.unlistedKinds.add(kind);
      warn(messages.getMessage('warning.notListed', [messages.getMessage(`kinds.${kind}`), causeOfError(error)]));
      return [];
    }
  }
}

/** A package's handlers name its own objects without the namespace: `Allocation__c` for `npsp__Allocation__c`. */
function objectAmong(objects: string[], { kind, object, namespace }: Listed): string | undefined {
  if (!object) return undefined;
  const names = kind === 'handler' && namespace ? [object, `${namespace}__${object}`] : [object];
  return objects.find((candidate) => names.some((name) => sameName(name, candidate)));
}

const inListOrder = (a: Automation, b: Automation): number =>
  a.object.localeCompare(b.object) ||
  AUTOMATION_KINDS.indexOf(a.kind) - AUTOMATION_KINDS.indexOf(b.kind) ||
  a.name.localeCompare(b.name);

/** Whether a name in the plan's `except` stands for the item. Any name may be given with its object or without. */
export function isNamed({ name, object }: Listed, given: string): boolean {
  const withoutObject = name.slice(name.indexOf('.') + 1);
  return [name, withoutObject, `${object}.${withoutObject}`].some((spelling) => sameName(spelling, given));
}
