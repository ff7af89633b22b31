// What the listing, the pause and the restore need of each kind of automation.
import type { SetupApi } from '../org/setup/setupApi.ts';
import type { RowError } from '../org/writer.ts';
import type { AutomationKind } from '../plan/plan.ts';
import type { Switch } from './pauseList.ts';

/** A rule, flow, trigger or handler, as the org lists it. */
export type Listed = {
  kind: AutomationKind;
  id: string;
  /** As `except` takes it: `Account.My_Rule` for a rule or a handler, and the API name alone for a flow or a trigger. */
  name: string;
  /** Absent until a read of the item itself has told. */
  object?: string;
  isActive: boolean;
  /** Of a trigger or a handler. */
  namespace?: string;
  /** What a failed row's error calls a flow or a trigger. */
  label?: string;
  /** A validation rule's message. */
  errorMessage?: string;
  /** The id of a flow's active version. */
  versionId?: string;
  /** Whether a workflow rule has an email alert. */
  hasEmailAlert?: boolean;
  /** Whether a duplicate rule blocks no save. It is read only when duplicate rules are to be paused. */
  onlyAlerts?: boolean;
  /** Why the org will not switch it, where that is known without trying. */
  cannotPause?: string;
};

/** `paused`: in a dry run, it would be. `locked`: it was to be paused, and the org will not switch it. */
export type AutomationState = 'active' | 'paused' | 'locked';

/** Active automation on one of the job's objects. */
export type Automation = Listed & { object: string; state: AutomationState };

/** `original`: as before the pause. `changed`: someone has deleted it, or has set it to something else. */
export type SwitchState = 'original' | 'paused' | 'changed';

/** The org's error for each switch that has one. */
export type SwitchErrors = Map<Switch, RowError | undefined>;

/** How one kind of automation or bypass is switched. `pause` and `restore` throw `UnansweredError` if a response is lost. */
export type Switcher<S extends Switch = Switch> = {
  read(api: SetupApi, switches: S[]): Promise<SwitchState[]>;
  /** A kind that needs a deploy calls `onDeploy` with its id before it waits. */
  pause(api: SetupApi, switches: S[], onDeploy: (id: string) => Promise<void>): Promise<SwitchErrors>;
  restore(api: SetupApi, switches: S[]): Promise<SwitchErrors>;
  /** For a kind that the org queues: waits until no earlier request of that user can still switch these. */
  awaitQueued?(api: SetupApi, switches: S[], sender: { userId: string; deployId?: string }): Promise<void>;
};

export type ListingContext = {
  api: SetupApi;
  willPause: boolean;
  /** Tells a user who has asked to pause this kind what will stay on. */
  warn: (text: string) => void;
};

export type AutomationType<S extends Switch = Switch> = Switcher<S> & {
  /** The whole org's automation of this kind, active or not, with no more than a query or two. */
  list(context: ListingContext): Promise<Listed[]>;
  /** Adds what only a read of each item can tell. It gets those that may be active on the job's objects. */
  inspect?(context: ListingContext, items: Listed[]): Promise<Listed[]>;
  /** What a restore must know of each item, if that is more than its id and name. Undefined for one that is off by now. */
  switchesFor?(api: SetupApi, items: Automation[]): Promise<Array<S | undefined>>;
};
