// Record-triggered flows and Process Builder processes. Either is switched by setting its definition's active version.
import { bundle } from '../../core/messages.ts';
import { ignoreRefusal } from '../../org/faults.ts';
import type { SetupApi } from '../../org/setup/setupApi.ts';
import type { AutomationType, Listed, ListingContext } from '../model.ts';
import { nameOf, type SwitchOf } from '../pauseList.ts';
import { withNamespace } from './common.ts';

const messages = bundle('automation');

type ProcessMetadata = { processMetadataValues?: Array<{ name: string; value?: { stringValue?: string } }> | null };

const DEFINITION = { type: 'FlowDefinition', takesKeysAlone: true };
const OBJECT = 'TriggerObjectOrEvent.QualifiedApiName';
const ACTIVE_VERSION = 'ActiveVersion.VersionNumber';
const NO_ACTIVE_VERSION = 0;

const RECORD_TRIGGERED = "TriggerType IN ('RecordBeforeSave', 'RecordAfterSave', 'RecordBeforeDelete')";
const PROCESSES = "ProcessType = 'Workflow'";

export const flows: AutomationType<SwitchOf<'flow'>> = {
  async list({ api }) {
    const fields = ['DurableId', 'ApiName', 'Label', 'ActiveVersionId', OBJECT, 'NamespacePrefix'];
    // Setup's views may refuse an OR, so there are two queries.
    const queries = [RECORD_TRIGGERED, PROCESSES].map((where) =>
      api.query({ object: 'FlowDefinitionView', fields, where }),
    );
    return (await Promise.all(queries)).flat().map((flow) => ({
      kind: 'flow',
      id: flow.DurableId!,
      name: withNamespace(flow, 'ApiName'),
      object: flow[OBJECT] ?? undefined,
      // `IsActive` may be about the latest version only, which can be a draft.
      isActive: Boolean(flow.ActiveVersionId),
      label: flow.Label ?? undefined,
      versionId: flow.ActiveVersionId ?? undefined,
    }));
  },

  inspect: (context, items) => Promise.all(items.map((item) => withObject(context, item))),

  // Once a flow is off, nothing says which version was active. The latest may be someone's draft.
  async switchesFor(api, items) {
    const versions = await activeVersionsOf(api, items);
    return items.map(({ id, name }, index) => {
      const version = versions[index];
      return version ? { kind: 'flow', id, name, version } : undefined;
    });
  },

  async read(api, switches) {
    const versions = await activeVersionsOf(api, switches);
    return switches.map(({ version }, index) => {
      if (versions[index] === version) return 'original';
      return versions[index] === NO_ACTIVE_VERSION ? 'paused' : 'changed';
    });
  },

  pause: (api, switches) =>
    api.changeMetadata(DEFINITION, switches, () => ({ activeVersionNumber: NO_ACTIVE_VERSION })),
  restore: (api, switches) =>
    api.changeMetadata(DEFINITION, switches, (flow) => ({ activeVersionNumber: flow.version })),
};

/** Only a process's own metadata names its object. */
async function withObject({ api, warn }: ListingContext, flow: Listed): Promise<Listed> {
  if (flow.object) return flow;
  const version = await api.retrieve<ProcessMetadata>('Flow', flow.versionId!).catch(ignoreRefusal);
  const object = version?.Metadata?.processMetadataValues?.find(({ name }) => name === 'ObjectType')?.value
    ?.stringValue;
  if (!object) warn(messages.getMessage('warning.metadataHidden', [nameOf(flow)]));
  return { ...flow, object };
}

/** Undefined for a flow that has been deleted. */
async function activeVersionsOf(api: SetupApi, items: Array<{ id: string }>): Promise<Array<number | undefined>> {
  const definitions = await api.recordsOf(items, {
    tooling: true,
    object: DEFINITION.type,
    fields: ['Id', ACTIVE_VERSION],
  });
  return definitions.map((definition) => definition && Number(definition[ACTIVE_VERSION] ?? NO_ACTIVE_VERSION));
}
