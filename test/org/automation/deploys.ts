import { setImmediate as nextTurn } from 'node:timers/promises';
import { XMLParser } from 'fast-xml-parser';
import { ApiError, notFound } from '../errors.ts';
import { type Call, json, type Reply, route, type Route } from '../http/call.ts';
import { formParts, isMultipart } from '../http/multipart.ts';
import { fullId } from '../ids.ts';
import type { LocalOrg } from '../index.ts';
import { checkVersion } from '../rest/routes.ts';
import { checkMetadataAccess, checkPermission } from './access.ts';

export type Deploy = {
  id: string;
  /** Its place in `org.deploys`. */
  index: number;
  status: 'Pending' | 'InProgress' | 'Succeeded' | 'SucceededPartial' | 'Failed' | 'Canceled';
  options: { checkOnly?: boolean; rollbackOnError?: boolean; singlePackage?: boolean; testLevel?: string };
  zip: Buffer;
  createdDate: string;
  completedDate?: string;
  /** One for each component, as `details` gives them. */
  messages: Array<{ fullName: string; success: boolean; problem?: string }>;
};

const xmlParser = new XMLParser({ parseTagValue: false, isArray: (name) => name === 'types' || name === 'members' });

/** The text of each file, by its path within the package. */
async function unzip({ zip, options }: Deploy) {
  const { default: JSZip } = await import('jszip');
  const files = new Map<string, string>();
  for (const file of Object.values((await JSZip.loadAsync(zip)).files)) {
    const path = options.singlePackage ? file.name : file.name.slice(file.name.indexOf('/') + 1);
    if (!file.dir && (options.singlePackage || path !== file.name)) files.set(path, await file.async('string'));
  }
  return files;
}

function message(componentType: string, fullName: string, fileName: string, problem?: string) {
  const outcome = problem ? { problem, problemType: 'Error', lineNumber: 1, columnNumber: 1 } : {};
  return { componentType, fullName, fileName, success: !problem, changed: !problem, ...outcome };
}

/** The queue of Metadata API deploys, of which one runs at a time. It deploys Apex triggers only. */
export class Deploys {
  all: Deploy[] = [];
  #org: LocalOrg;
  #holds = new Set<{ when: (deploy: Deploy) => boolean; deploys: Deploy[] }>();
  #queue = Promise.resolve();

  constructor(org: LocalOrg) {
    this.#org = org;
  }

  start(zip: Buffer, options: Deploy['options']) {
    const { data, setup } = this.#org;
    if (setup.isProduction && options.testLevel === 'NoTestRun')
      throw new ApiError('INVALID_OPERATION', 'testLevel of NoTestRun cannot be used in production organizations');
    const deploy: Deploy = {
      id: data.ids.next('0Af'),
      index: this.all.length,
      status: 'Pending',
      options,
      zip,
      createdDate: data.now(),
      messages: [],
    };
    this.all.push(deploy);
    const hold = [...this.#holds].find(({ when }) => when(deploy));
    if (hold) hold.deploys.push(deploy);
    else this.#enqueue(deploy);
    return deploy;
  }

  find(id: string) {
    const deploy = this.all.find((other) => other.id === fullId(id));
    if (!deploy) throw notFound();
    return deploy;
  }

  /** Keeps deploys pending, while others overtake them. `release` settles when they have run. */
  hold(when: (deploy: Deploy) => boolean) {
    const hold = { when, deploys: [] };
    this.#holds.add(hold);
    const release = ({ newestFirst = false } = {}) => {
      this.#holds.delete(hold);
      for (const deploy of newestFirst ? hold.deploys.toReversed() : hold.deploys) this.#enqueue(deploy);
      return this.idle();
    };
    return { deploys: hold.deploys, release };
  }

  idle() {
    return this.#queue;
  }

  toolingRows() {
    return this.all.map((deploy) => ({
      Id: deploy.id,
      Status: deploy.status,
      CheckOnly: Boolean(deploy.options.checkOnly),
      CreatedById: this.#org.userId,
      CreatedDate: deploy.createdDate,
      CompletedDate: deploy.completedDate,
    }));
  }

  #enqueue(deploy: Deploy) {
    this.#queue = this.#queue.then(() => this.#run(deploy));
  }

  async #run(deploy: Deploy) {
    await nextTurn();
    if (deploy.status !== 'Pending') return;
    deploy.status = 'InProgress';
    const files = await unzip(deploy).catch(() => new Map());
    if (this.#org.stopped) return;
    const changes = new Map();
    deploy.messages = this.#check(files, changes);
    const hasFailures = deploy.messages.some(({ success }) => !success);
    const rollsBack = deploy.options.rollbackOnError ?? this.#org.data.features.deploysRollBackByDefault;
    if (!hasFailures) deploy.status = 'Succeeded';
    else deploy.status = rollsBack || !changes.size ? 'Failed' : 'SucceededPartial';
    if (deploy.status !== 'Failed' && !deploy.options.checkOnly)
      for (const [trigger, metadata] of changes) trigger.replace(metadata);
    deploy.completedDate = this.#org.data.now();
  }

  /** Fills `changes` with the triggers that can be saved, and returns a message for each component. */
  #check(files: Map<string, string>, changes: Map<object, object>) {
    if (!files.has('package.xml')) return [message('', 'package.xml', 'package.xml', 'No package.xml found')];
    const types = xmlParser.parse(files.get('package.xml')).Package?.types ?? [];
    return types.flatMap(({ name: type, members = [] }) =>
      members.map((name) => {
        const path = `triggers/${name}.trigger`;
        try {
          if (type !== 'ApexTrigger') throw new ApiError('INVALID_TYPE', 'The local org deploys only Apex triggers.');
          changes.set(...this.#checkedTrigger(name, files.get(path), files.get(`${path}-meta.xml`)));
          return message(type, name, path);
        } catch (error) {
          if (error instanceof ApiError) return message(type, name, path, error.message);
          throw error;
        }
      }),
    );
  }

  #checkedTrigger(name: string, body?: string, metaXml?: string) {
    const { setup, data } = this.#org;
    const problem = (text: string) => new ApiError('INVALID_INPUT', text);
    checkPermission(data, 'AuthorApex');
    if (body === undefined || metaXml === undefined)
      throw problem(
        `An object '${name}' of type ApexTrigger was named in package.xml, but was not found in zipped directory`,
      );
    // The org's own triggers can be named without the org's namespace.
    const isOwn = (other) => other.kind === 'trigger' && !other.options.managed && other.options.name === name;
    const trigger = setup.named('ApexTrigger', name) ?? setup.components.find(isOwn);
    if (!trigger) throw problem(`The local org does not create triggers, and has none named ${name}.`);
    const { status, apiVersion } = xmlParser.parse(metaXml).ApexTrigger ?? {};
    if (!/^(Active|Inactive)$/.test(status))
      throw problem(`'${status}' is not a valid value for the enum 'ApexCodeUnitStatus'`);
    if (!Number(apiVersion)) throw problem('Required field is missing: apiVersion');
    return [trigger, trigger.checked({ status, apiVersion: Number(apiVersion), body })];
  }
}

export function deployResult(deploy: Deploy, includeDetails: boolean) {
  const { id, status, options, createdDate, completedDate, messages } = deploy;
  const componentFailures = messages.filter(({ success }) => !success);
  const componentSuccesses = messages.filter(({ success }) => success);
  return {
    id,
    status,
    done: completedDate !== undefined,
    success: status.startsWith('Succeeded'),
    checkOnly: Boolean(options.checkOnly),
    createdDate,
    completedDate,
    numberComponentErrors: componentFailures.length,
    numberComponentsDeployed: componentSuccesses.length,
    numberComponentsTotal: messages.length,
    details: includeDetails ? { componentFailures, componentSuccesses } : undefined,
  };
}

function create(call: Call) {
  const parts = isMultipart(call) ? formParts(call) : [];
  const zip = parts.find(({ name }) => name === 'file');
  const settings = parts.find(({ name }) => name === 'json' || name === 'entity_content');
  if (!zip || !settings)
    throw new ApiError('INVALID_MULTIPART_REQUEST', 'A deploy needs a part named json and a part named file');
  const { deployOptions = {} } = JSON.parse(settings.bytes.toString());
  const deploy = call.org.setup.deploys.start(zip.bytes, deployOptions);
  return json({ id: deploy.id, deployOptions, deployResult: deployResult(deploy, false) }, 201);
}

function read({ org, parameters }: Call, id: string) {
  const deploy = org.setup.deploys.find(id);
  return json({ id: deploy.id, deployResult: deployResult(deploy, parameters.get('includeDetails') === 'true') });
}

/** A deploy that has started runs to its end. */
function cancel({ org, json: body }: Call, id: string) {
  const deploy = org.setup.deploys.find(id);
  if (body.deployResult?.status !== 'Canceling') throw new ApiError('INVALID_INPUT', 'The status must be Canceling');
  if (deploy.completedDate) throw new ApiError('INVALID_ID_FIELD', 'Deployment already completed');
  if (deploy.status === 'Pending') Object.assign(deploy, { status: 'Canceled', completedDate: org.data.now() });
  return json({ id: deploy.id, deployResult: deployResult(deploy, false) }, 202);
}

const routes: Route[] = [
  ['POST', /^\/metadata\/deployRequest$/, create],
  ['GET', /^\/metadata\/deployRequest\/(\w+)$/, read],
  ['PATCH', /^\/metadata\/deployRequest\/(\w+)$/, cancel],
];

export function deployReply(call: Call): Reply {
  checkVersion(call);
  checkMetadataAccess(call.org.data);
  return route(routes, call, call.path.slice(call.root.length));
}
