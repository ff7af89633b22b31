// NPSP and EDA keep their trigger handlers as records, each with an `Active__c` checkbox.
import { chunks } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import type { SetupApi } from '../../org/setup/setupApi.ts';
import { MAX_REST_ROWS } from '../../org/writer.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import type { AutomationType, Listed, ListingContext, SwitchErrors, SwitchState } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';
import { stateOf } from './common.ts';

const messages = bundle('automation');

type Handler = SwitchOf<'handler'>;
type HandlerObject = {
  describe: ObjectDescribe;
  namespace?: string;
  active: string;
  className: string;
  object: string;
};

/** The objects have no namespace in the packages' own development orgs. */
const NAMESPACES = ['npsp', 'hed', undefined];

export const handlers: AutomationType<Handler> = {
  async list(context) {
    const objects = await handlerObjects(context.api);
    return (await Promise.all(objects.map((object) => listHandlers(context, object)))).flat();
  },

  async read(api, switches) {
    const states = new Map<Handler, SwitchState>();
    for (const [{ describe, active }, ofObject] of await byHandlerObject(api, switches)) {
      const records = await api.recordsOf(ofObject, { object: describe.name, fields: ['Id', active] });
      ofObject.forEach((handler, index) => states.set(handler, stateOf(records[index]?.[active])));
    }
    return switches.map((handler) => states.get(handler)!);
  },

  pause: (api, switches) => setActive(api, switches, false),
  restore: (api, switches) => setActive(api, switches, true),
};

async function handlerObjects({ catalog }: SetupApi): Promise<HandlerObject[]> {
  const candidates = NAMESPACES.map(async (namespace) => {
    const named = (name: string): string => (namespace ? `${namespace}__${name}` : name);
    const describe = await catalog.describe(named('Trigger_Handler__c'));
    const fields = { active: named('Active__c'), className: named('Class__c'), object: named('Object__c') };
    const hasFields = describe && Object.values(fields).every((field) => fieldOf(describe, field));
    return hasFields ? [{ describe, namespace, ...fields }] : [];
  });
  return (await Promise.all(candidates)).flat();
}

async function listHandlers({ api, warn }: ListingContext, handlerObject: HandlerObject): Promise<Listed[]> {
  const { describe, namespace, active, className, object } = handlerObject;
  const records = await api.query({ object: describe.name, fields: ['Id', active, className, object] });
  if (records.length === 0) warn(messages.getMessage('warning.noHandlerRecords', [describe.name]));
  return records.map((record) => ({
    kind: 'handler',
    id: record.Id!,
    name: `${record[object]}.${record[className]}`,
    object: record[object] ?? undefined,
    isActive: record[active] === 'true',
    namespace,
  }));
}

/** Throws for a handler whose object this user cannot see, since it must not pass for one that has been deleted. */
async function byHandlerObject(api: SetupApi, switches: Handler[]): Promise<Map<HandlerObject, Handler[]>> {
  const objects = await handlerObjects(api);
  return Map.groupBy(switches, ({ id }) => {
    const object = objects.find(({ describe }) => describe.keyPrefix === id.slice(0, 3));
    if (!object) throw messages.createError('error.objectHidden', ['Trigger_Handler__c']);
    return object;
  });
}

async function setActive(api: SetupApi, switches: Handler[], isActive: boolean): Promise<SwitchErrors> {
  const errors: SwitchErrors = new Map();
  for (const [{ describe, active }, ofObject] of await byHandlerObject(api, switches)) {
    for (const batch of chunks(ofObject, MAX_REST_ROWS)) {
      const records = batch.map(({ id }) => ({ Id: id, [active]: String(isActive) }));
      const results = await api.updateRecords(describe, records);
      batch.forEach((handler, index) => errors.set(handler, results[index]?.error));
    }
  }
  return errors;
}
