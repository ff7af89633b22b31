// Apex triggers. The only documented way to switch one is to deploy it, unchanged, with another status.
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { ignoreUnanswered, UnansweredError } from '../../org/errors.ts';
import { isRefusal, ignoreRefusal } from '../../org/faults.ts';
import { startDeploy, waitForDeploy } from '../../org/setup/deploy.ts';
import type { SetupApi } from '../../org/setup/setupApi.ts';
import { quote } from '../../org/soql.ts';
import { METADATA_NAMESPACE, xmlWriter } from '../../org/xml.ts';
import type { AutomationType, SwitchErrors } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';
import { objectNameIn, stateOf, withNamespace } from './common.ts';

const messages = bundle('automation');

type Trigger = SwitchOf<'trigger'>;
type Status = 'Active' | 'Inactive';
type PackageVersion = { majorNumber: number; minorNumber: number; namespace: string };
type TriggerMetadata = { packageVersions?: PackageVersion[] | null };
/** A trigger as a deploy must give it. */
type Source = { item: Trigger; name: string; body: string; apiVersion: string; packageVersions: PackageVersion[] };

const TYPE = 'ApexTrigger';
const OBJECT = 'EntityDefinition.QualifiedApiName';
const PACKAGE_FIELDS = ['NamespacePrefix', 'ManageableState'];

/** A namespace alone means nothing: in a namespaced scratch org, the project's own triggers have one. */
const isManaged = (trigger: Row): boolean => ['installed', 'deprecated'].includes(trigger.ManageableState!);

export const triggers: AutomationType<Trigger> = {
  async list({ api }) {
    const fields = ['Id', 'Name', 'Status', 'TableEnumOrId', OBJECT, ...PACKAGE_FIELDS];
    return (await api.query({ tooling: true, object: TYPE, fields })).map((trigger) => ({
      kind: 'trigger',
      id: trigger.Id!,
      name: withNamespace(trigger, 'Name'),
      object: trigger[OBJECT] ?? objectNameIn(trigger.TableEnumOrId),
      isActive: trigger.Status === 'Active',
      label: [trigger.NamespacePrefix, trigger.Name].filter(Boolean).join('.'),
      cannotPause: isManaged(trigger) ? messages.getMessage('managedTrigger') : undefined,
      namespace: trigger.NamespacePrefix ?? undefined,
    }));
  },

  async read(api, switches) {
    const fields = ['Id', 'Status', ...PACKAGE_FIELDS];
    const records = await api.recordsOf(switches, { tooling: true, object: TYPE, fields });
    // A deploy under a managed trigger's name would create a second trigger.
    return records.map((record) =>
      !record || isManaged(record) ? 'changed' : stateOf(record.Status, { on: 'Active', off: 'Inactive' }),
    );
  },

  pause: (api, switches, onDeploy) => deploy(api, switches, 'Inactive', onDeploy),
  restore: (api, switches) => deploy(api, switches, 'Active'),

  // Queued deploys may run in any order, so one that switches triggers off could otherwise follow the restore.
  async awaitQueued(api, switches, { userId, deployId }) {
    if (deployId) await waitForDeploy(api, deployId).catch(ignoreRefusal);
    const where = `CreatedById = ${quote(userId)} AND Status IN ('Pending', 'InProgress', 'FinalizingDeploy')`;
    const deploys = { tooling: true, object: 'DeployRequest', fields: ['Id'], where };
    const queued = await api.query(deploys).catch(ignoreRefusal);
    if (!queued) return passThroughQueue(api, switches);
    for (const { Id } of queued) await waitForDeploy(api, Id!);
  },
};

/**
 * For an org that does not list its deploys. One deploy runs at a time: if a check of ours overtakes the unknown
 * deploy, that one starts next, and a second check ends after it.
 */
async function passThroughQueue(api: SetupApi, switches: Trigger[]): Promise<void> {
  const files = await packageFiles(api, await sourcesOf(api, switches.slice(0, 1)), 'Active');
  for (let checks = 0; checks < 2; checks++) {
    const id = await startDeploy(api, files, { checkOnly: true }).catch(ignoreUnanswered);
    if (id) await waitForDeploy(api, id);
  }
}

/** One trigger that does not compile fails the whole deploy, so the others are then deployed without it. */
async function deploy(
  api: SetupApi,
  switches: Trigger[],
  status: Status,
  onDeploy?: (id: string) => Promise<void>,
): Promise<SwitchErrors> {
  const errors: SwitchErrors = new Map();
  let remaining = switches;
  while (remaining.length > 0) {
    const sources = await sourcesOf(api, remaining);
    const deployId = await startDeploy(api, await packageFiles(api, sources, status));
    await onDeploy?.(deployId);
    // A deploy whose status the org will not tell may still run, so it does not count as refused.
    const result = await waitForDeploy(api, deployId).catch((error: unknown) => {
      throw isRefusal(error) ? new UnansweredError(error.errorCode) : error;
    });
    if (result.status === 'Succeeded') break;

    const failures = result.details?.componentFailures ?? [];
    const fail = (item: Trigger, message: string): unknown =>
      errors.set(item, { code: 'DEPLOY_FAILED', message, fields: [] });
    for (const { item, name } of sources) {
      const failure = failures.find(({ fullName }) => fullName === name);
      if (failure) fail(item, failure.problem);
    }
    const others = remaining.filter((item) => !errors.has(item));
    const isTriggerToBlame = others.length < remaining.length;
    const cause = result.errorMessage ?? failures[0]?.problem ?? result.status;
    if (!isTriggerToBlame) for (const item of others) fail(item, cause);
    remaining = isTriggerToBlame ? others : [];
  }
  return errors;
}

/** Read just before each deploy, so that the deploy keeps an edit that someone has made during the pause. */
async function sourcesOf(api: SetupApi, switches: Trigger[]): Promise<Source[]> {
  const fields = ['Id', 'Name', 'Body', 'ApiVersion', ...PACKAGE_FIELDS];
  const readMetadata = ({ id }: Trigger) => api.retrieve<TriggerMetadata>(TYPE, id).catch(ignoreRefusal);
  const [records, details] = await Promise.all([
    api.recordsOf(switches, { tooling: true, object: TYPE, fields }),
    Promise.all(switches.map(readMetadata)),
  ]);
  return switches.flatMap((item, index) => {
    const record = records[index];
    if (!record) return [];
    const packageVersions = details[index]?.Metadata?.packageVersions ?? [];
    const apiVersion = Number(record.ApiVersion).toFixed(1);
    return { item, name: deployNameOf(record), body: record.Body!, apiVersion, packageVersions };
  });
}

/** A trigger of an unlocked package is deployed with the package's namespace, and the org's own trigger without one. */
const deployNameOf = (trigger: Row): string =>
  trigger.ManageableState?.endsWith('Editable') ? withNamespace(trigger, 'Name') : trigger.Name!;

async function packageFiles({ version }: SetupApi, sources: Source[], status: Status): Promise<Map<string, string>> {
  const toXml = await xmlWriter();
  const namespace = { '@_xmlns': METADATA_NAMESPACE };
  const types = { members: sources.map(({ name }) => name), name: TYPE };
  const files = new Map([['package.xml', toXml({ Package: { ...namespace, types, version } })]]);
  for (const { name, body, apiVersion, packageVersions } of sources) {
    const metadata = { ...namespace, apiVersion, packageVersions, status };
    files.set(`triggers/${name}.trigger`, body);
    files.set(`triggers/${name}.trigger-meta.xml`, toXml({ ApexTrigger: metadata }));
  }
  return files;
}
