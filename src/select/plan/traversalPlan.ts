import type { Entry, Integrity } from '../../plan/plan.ts';
import type { Edge } from '../../schema/rank.ts';
import type { Relationship } from '../../schema/relationships.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { RoutedField } from '../cover/fields.ts';
import { companionKey, objectNamed, type BoundCriterion, type BoundSet, type SourceObject } from './boundSet.ts';

// Selection goes in phases, and each phase has two passes: down to children, then up to parents. Which relationships a
// pass follows depends on the schema alone, so it is planned here before any record is read. A selected record is
// tagged with its pass. That lets every step run as soon as it has records, with no wait for the phase before.

export type Direction = 'down' | 'up';

/** Follows one relationship, in one direction, in one phase. The estimate calls this a join. */
export type TraversalStep = {
  /** Its position in `steps`. */
  index: number;
  name: string;
  direction: Direction;
  /** Unset for the step that brings each record's companion: the standard price of a custom price. */
  relationship?: Relationship;
  from: SourceObject[];
  into: SourceObject[];
  /** It starts from the records of the passes from this one to its own. */
  firstPass: number;
  /** The pass of the records that it brings. */
  pass: number;
};

export const startsFromPass = (step: TraversalStep, pass: number): boolean =>
  step.firstPass <= pass && pass <= step.pass;

/** Where starting records come from: an entry's query, or ANDed criteria that are joined by `routes`. */
export type StartingPoint = { pass: number; objects: SourceObject[] } & (
  | { kind: 'entry'; object: SourceObject; entry: Entry }
  | { kind: 'criteria'; criteria: BoundCriterion[]; routes: Edge[] }
);

/** How a criterion's `cover` reaches its fields. `children` are the relationships down from the criterion's own object. */
export type CoverPlan = { criterion: BoundCriterion; fields: RoutedField[]; children: Relationship[] };

type Phase = {
  /** The downward pass. The upward pass has the next number. */
  pass: number;
  /** The first pass whose records bring children, if that is an earlier one. */
  firstPass?: number;
  /** The objects that get starting records in this phase. */
  started: Iterable<string>;
  down: Relationship[];
  up: Relationship[];
  /** For `transactional`: up and down are one pass, so a record that came as a parent brings its children too. */
  parentsBringChildren?: boolean;
};

export class TraversalPlan {
  readonly bound: BoundSet;
  readonly startingPoints: StartingPoint[] = [];
  readonly steps: TraversalStep[] = [];
  readonly covers: CoverPlan[] = [];
  /** The option in use: `none` for a set without a `subset` block. */
  integrity: Integrity | 'none' = 'none';
  /** The option that the plan asked for, if it could not be used. */
  fallback?: { from: Integrity; cause: string };
  #lastPass = 0;

  constructor(bound: BoundSet) {
    this.bound = bound;
  }

  /** Reserves the two passes of a phase, and returns the first. */
  newPhase(): number {
    this.#lastPass += 2;
    return this.#lastPass;
  }

  addPhase(phase: Phase): void {
    const { pass, firstPass = pass } = phase;
    for (const relationship of phase.down) {
      const { name, child, parents } = relationship;
      this.#addStep({ name, direction: 'down', relationship, firstPass, pass }, parents, [child]);
    }
    this.#addUpwardSteps(phase);
  }

  /** Starts from all records of the chosen entries' queries, and returns the names of their objects. */
  addEntries(pass: number, isChosen: (entry: Entry, object: SourceObject) => boolean): string[] {
    const names: string[] = [];
    for (const object of this.bound.objects) {
      for (const entry of object.entries.filter((candidate) => isChosen(candidate, object))) {
        this.startingPoints.push({ kind: 'entry', pass, objects: [object], object, entry });
        names.push(object.name);
      }
    }
    return names;
  }

  /** Whether all records of the entry's query are starting records. */
  startsFrom(entry: Entry): boolean {
    return this.startingPoints.some((point) => point.kind === 'entry' && point.entry === entry);
  }

  /** Adds a step for each lookup that may point at a record that is not selected yet, and for what rules bring along. */
  #addUpwardSteps({ pass, started, down, up, parentsBringChildren }: Phase): void {
    const upward = { direction: 'up', firstPass: pass, pass: parentsBringChildren ? pass : pass + 1 } as const;
    // The objects that get records in this phase other than as children.
    const arrived = new Set(started);
    // Contacts that came only as children by AccountId have their accounts already, so that lookup needs no step.
    const getsRecords = (object: string, otherThanBy?: string): boolean =>
      arrived.has(object) || down.some(({ child, field }) => child === object && field.name !== otherThanBy);
    const lookupsLeft = new Set(up);
    const companionsLeft = new Set(this.#objectsWithCompanions());
    const partsLeft = new Set(this.#relationshipsToParts());

    let stepsBefore;
    do {
      stepsBefore = this.steps.length;
      for (const object of companionsLeft) {
        if (!getsRecords(object)) continue;
        this.#addStep({ ...upward, name: `${object} (${ruleOf(object).companion?.name})` }, [object], [object]);
        companionsLeft.delete(object);
        arrived.add(object);
      }
      for (const relationship of partsLeft) {
        const { name, child, parents } = relationship;
        if (!parents.some((parent) => getsRecords(parent))) continue;
        this.#addStep({ ...upward, name, direction: 'down', relationship }, parents, [child]);
        partsLeft.delete(relationship);
        arrived.add(child);
      }
      for (const relationship of lookupsLeft) {
        const { name, child, field, parents } = relationship;
        if (!getsRecords(child, field.name)) continue;
        this.#addStep({ ...upward, name, relationship }, [child], parents);
        lookupsLeft.delete(relationship);
        for (const parent of parents) arrived.add(parent);
      }
    } while (this.steps.length > stepsBefore);
  }

  #addStep(step: Omit<TraversalStep, 'index' | 'from' | 'into'>, from: string[], into: string[]): void {
    const objects = (names: string[]): SourceObject[] => names.map((name) => objectNamed(this.bound, name));
    this.steps.push({ ...step, index: this.steps.length, from: objects(from), into: objects(into) });
  }

  /** The children that come with their parent however it is reached, such as a price rule's conditions. */
  #relationshipsToParts(): Relationship[] {
    const { relationships, block } = this.bound;
    return relationships.filter(({ name, child, field }) => {
      if (!ruleOf(child).partOf?.[field.name]) return false;
      if (block) return !block.children?.some((listed) => listed.name === name && listed.cap);
      return objectNamed(this.bound, child).entries.some(({ master }) => master === false);
    });
  }

  #objectsWithCompanions(): string[] {
    // Without a block, only records that will be inserted need a companion, and a query for all records has them already.
    const needsCompanions = ({ operation, query, master, sourceRecordsFilter }: Entry): boolean =>
      (operation === 'Insert' || operation === 'Upsert') &&
      (master === false || Boolean(query.where ?? query.limit ?? sourceRecordsFilter));
    return this.bound.objects
      .filter((object) => companionKey(object).length > 0)
      .filter(({ entries }) => this.bound.block !== undefined || entries.some(needsCompanions))
      .map(({ name }) => name);
  }
}

/** The relationships that lead down from the objects, level by level, to any depth. */
export function reachableDown(relationships: Relationship[], objects: Iterable<string>): Relationship[] {
  const reached = new Set(objects);
  const level = relationships.filter(({ parents }) => parents.some((parent) => reached.has(parent)));
  if (level.length === 0) return [];
  const others = relationships.filter((relationship) => !level.includes(relationship));
  return [...level, ...reachableDown(others, [...reached, ...level.map(({ child }) => child)])];
}
