import { addPermissionSet, type PermissionSetOptions } from './automation/bypasses.ts';
import type { Deploy } from './automation/deploys.ts';
import { DuplicateRule, type DuplicateRuleOptions } from './automation/duplicateRule.ts';
import { Flow, type FlowOptions } from './automation/flow.ts';
import { Handler, type HandlerOptions } from './automation/handlers.ts';
import { Setup } from './automation/setup.ts';
import { Trigger, type TriggerOptions } from './automation/trigger.ts';
import { ValidationRule, type ValidationRuleOptions } from './automation/validationRule.ts';
import { WorkflowRule, type WorkflowRuleOptions } from './automation/workflowRule.ts';
import { Bulk } from './bulk/bulk.ts';
import type { Batch, Job } from './bulk/job.ts';
import type { BatchFailure } from './bulk/runner.ts';
import { OrgData } from './data.ts';
import { decode } from './dml/decode.ts';
import { type Operation, write } from './dml/write.ts';
import { RowError } from './errors.ts';
import { ArmedFault, type Fault } from './http/faults.ts';
import type { LoggedRequest } from './http/log.ts';
import { type Hook, Server } from './http/server.ts';
import { Session } from './http/session.ts';
import { addInitialRows } from './initialRows.ts';
import { Locks } from './locks.ts';
import { parseExactJson } from './numbers.ts';
import { type Busy, noCosts, type OrgOptions } from './options.ts';
import { archiveActivities } from './rules/activities.ts';
import { Queries } from './soql/queries.ts';

export type { OrgOptions };
export { hierarchySetting } from './automation/bypasses.ts';
export { rollUp } from './automation/rollUps.ts';

const isMany = (records) => typeof records !== 'string' && Symbol.iterator in records;

function withoutAttributes(value) {
  if (Array.isArray(value)) return value.map(withoutAttributes);
  if (!value || typeof value !== 'object') return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => key !== 'attributes')
      .map(([key, inner]) => [key, withoutAttributes(inner)]),
  );
}

/** A Salesforce org on loopback, with direct access to its rows for tests. See docs/local-org.md. */
export class LocalOrg {
  url: string;
  id: string;
  userId: string;
  username: string;
  requests: LoggedRequest[] = [];
  /** Rows written or deleted through the API. */
  writes = 0;
  apiCalls = 0;
  jobs: Job[] = [];
  bulk: Bulk;
  costs: typeof noCosts;
  /** Can be set or changed while the org runs. */
  busy?: Busy;
  locks: Locks;
  data: OrgData;
  setup: Setup;
  session: Session;
  queries: Queries;
  #server: Server;

  static async start(options: OrgOptions = {}) {
    const org = new LocalOrg(options);
    org.url = await org.#server.listen(options.port);
    return org;
  }

  constructor(options: OrgOptions) {
    this.data = new OrgData(options);
    this.setup = new Setup(this, options);
    this.data.setup = this.setup;
    this.id = this.data.orgId;
    this.userId = this.data.userId;
    this.username = options.username ?? `admin@org${this.data.ids.orgNumber}.example.com`;
    this.costs = { ...noCosts, ...options.costs };
    this.busy = options.busy;
    this.locks = new Locks(this.data);
    this.session = new Session(this.id);
    this.queries = new Queries(this.data);
    this.bulk = new Bulk(this);
    this.#server = new Server(this, options.logBodies ?? true);
    this.data.store.atomically(() => addInitialRows(this.data, options, this.username));
  }

  async stop() {
    if (this.stopped) return;
    await this.#server.close();
    this.setup.close();
    this.data.store.db.close();
  }

  get stopped() {
    return this.#server.stopped;
  }

  get accessToken() {
    return this.session.accessToken;
  }

  get refreshToken() {
    return this.session.refreshToken;
  }

  /** Can be changed while the org runs. */
  get limits() {
    return this.data.limits;
  }

  get apiRequestsUsed() {
    return this.limits.apiRequestsUsed + this.apiCalls;
  }

  get peakInFlight() {
    return this.#server.peakInFlight;
  }

  get standardPricebookId() {
    return this.data.standardPricebookId;
  }

  recordTypeId(object: string, developerName: string): string {
    return this.data.find('RecordType', { SobjectType: object, DeveloperName: developerName })[0]?.Id;
  }

  /** Adds a queue that may own rows of these objects. */
  addQueue(name: string, objects: string[]): string {
    const QueueId = this.seed('Group', { Name: name, Type: 'Queue' });
    this.seed(
      'QueueSobject',
      objects.map((SobjectType) => ({ QueueId, SobjectType })),
    );
    return QueueId;
  }

  insert(object: string, records) {
    return this.#write('insert', records, (record) => decode(this.data.schema.get(object), record, true));
  }

  update(object: string, records) {
    return this.#write('update', records, (record) => decode(this.data.schema.get(object), record, true));
  }

  delete(ids: string | string[]) {
    this.#write('delete', ids, (Id) => ({ object: this.data.schema.ofId(Id), values: { Id } }));
  }

  /** Adds rows with no rule or check, system fields and all. A record whose Id exists changes that row. */
  seed(object: string, records) {
    const type = this.data.schema.get(object);
    const seed = (record) => this.data.seed(type, record);
    return this.data.store.atomically(() => (isMany(records) ? Array.from(records, seed) : seed(records)));
  }

  /** An id for a row that is yet to be seeded, or that is never to exist. */
  newId(object: string) {
    return this.data.ids.next(this.data.schema.get(object).keyPrefix);
  }

  /** Every record, without `attributes`. `all` is queryAll. */
  query(soql: string, { all = false } = {}) {
    return withoutAttributes(parseExactJson(this.queries.run(soql, { all, direct: true }).json).records);
  }

  /** The live rows, archived ones too, oldest first. A number too long for a double is a string. */
  rows(object: string) {
    return this.data.store.select(this.data.schema.get(object), 'IsDeleted = 0');
  }

  row(id: string) {
    return this.data.row(id);
  }

  count(object: string) {
    return this.data.store.count(this.data.schema.get(object));
  }

  addValidationRule(options: ValidationRuleOptions) {
    return this.setup.add(new ValidationRule(this, options));
  }

  addFlow(options: FlowOptions) {
    return this.setup.add(new Flow(this, options));
  }

  /** A Process Builder process. */
  addProcess(options: FlowOptions) {
    return this.setup.add(new Flow(this, options, true));
  }

  addWorkflowRule(options: WorkflowRuleOptions) {
    return this.setup.add(new WorkflowRule(this, options));
  }

  addTrigger(options: TriggerOptions) {
    return this.setup.add(new Trigger(this, options));
  }

  addDuplicateRule(options: DuplicateRuleOptions) {
    return this.setup.add(new DuplicateRule(this, options));
  }

  /** An NPSP or EDA trigger handler, with the package's trigger that runs it. */
  addHandler(options: HandlerOptions) {
    const handler = new Handler(this, options);
    this.setup.handlers.push(handler);
    return handler;
  }

  addPermissionSet(options: PermissionSetOptions) {
    return addPermissionSet(this.data, options);
  }

  /** Every component's definition, handler, permission set assignment and hierarchy setting, to compare before and after. */
  automationState() {
    return this.setup.state();
  }

  /** `{ to, by }` for each email that automation sent. */
  get sentEmails() {
    return this.setup.email.sent;
  }

  get deploys() {
    return this.setup.deploys.all;
  }

  /** Keeps deploys pending until `release()`, while others overtake them. */
  holdDeploys(when: (deploy: Deploy) => boolean = () => true) {
    return this.setup.deploys.hold(when);
  }

  /** Settles when every deploy that is not held has run. */
  deploysDone() {
    return this.setup.deploys.idle();
  }

  /** A validation rule that no client can list, for inserts and updates: a message fails the row. Returns a function that removes it. */
  validate(object: string, rule: (row, context) => string | undefined | false) {
    return this.#automate('validations', object, { run: this.#withOrg(rule) });
  }

  /** The same for deletes, as a trigger would refuse them. */
  validateDelete(object: string, rule: (row, context) => string | undefined | false) {
    return this.#automate('deleteValidations', object, { run: this.#withOrg(rule) });
  }

  /** Runs before each insert and update, and may change the row. */
  trigger(object: string, trigger: (row, context) => void) {
    return this.#automate('triggers', object, { run: this.#withOrg(trigger) });
  }

  /** Rows that agree on all these fields are duplicates. */
  duplicateRule(object: string, { fields = ['Name'], action = 'alert' as 'alert' | 'block' } = {}) {
    return this.#automate('duplicateRules', object, { fields, action });
  }

  /** Gives rows saved over REST this owner, unless the request turns assignment off. */
  assignmentRule(object: string, owner: string | ((row) => string | undefined)) {
    return this.#automate('assignmentRules', object, { owner: typeof owner === 'string' ? () => owner : owner });
  }

  /** Archives events and closed tasks that are over a year old, as Salesforce does some time after they are saved. */
  archiveActivities() {
    archiveActivities(this.data);
  }

  /** Keeps Bulk batches in progress until `release()`. */
  holdJobs(when: (batch: Batch, job: Job) => boolean = () => true) {
    return this.bulk.runner.hold(when);
  }

  /** Fails a Bulk batch as a whole, once it has committed `afterRows` rows. */
  failBatch(failure: BatchFailure = {}) {
    this.bulk.runner.fail(failure);
  }

  /** Settles when no Bulk batch is queued or running. */
  jobsDone() {
    return this.bulk.runner.idle();
  }

  fault(fault: Fault) {
    const armed = new ArmedFault(fault);
    this.#server.faults.push(armed);
    return armed;
  }

  /** Awaits the hook `before` each request is served, or `after` its commit and before its response. Returns a function that removes it. */
  onRequest(hook: Hook, moment: 'before' | 'after' = 'before') {
    this.#server.hooks[moment].add(hook);
    return () => void this.#server.hooks[moment].delete(hook);
  }

  #withOrg(run) {
    return (row, { operation, old }) => run(row, { operation, old, org: this });
  }

  #automate(kind: keyof OrgData['automation'], object: string, details: object) {
    const { automation, schema } = this.data;
    const entry = { object: schema.get(object), ...details };
    automation[kind].push(entry);
    return () => void (automation[kind] = automation[kind].filter((other) => other !== entry));
  }

  #write(operation: Operation, given, read) {
    const results = write(this.data, operation, Array.from(isMany(given) ? given : [given], read), {
      allOrNone: true,
      allowDuplicates: true,
    });
    const { error } =
      results.find((result) => result.error && result.error.statusCode !== 'ALL_OR_NONE_OPERATION_ROLLED_BACK') ?? {};
    if (error) throw new RowError(error.statusCode, `${error.statusCode}: ${error.message}`, error.fields);
    return isMany(given) ? results.map(({ id }) => id) : results[0].id;
  }
}
