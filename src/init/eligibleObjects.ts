import { hasByProducts } from '../schema/byProducts.ts';
import type { ObjectSummary } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';

// Which objects a plan from init may list. This goes by what an object is and never by its `createable`, which is
// false for every object when the user may only read.

const FILES = /^(Attachment|Note|Content(Version|Document|DocumentLink|Note))$/;

/** Configuration, which is deployed and not loaded, and standard objects whose records no user can create. */
const SETUP = new RegExp(
  `^(${[
    'Organization|Group(Member)?|QueueSobject|User[A-Z]\\w*|PermissionSet\\w*|Territory\\w*|ObjectTerritory\\w*',
    'BusinessHours|BusinessProcess|Holiday|Calendar|CallCenter|Division|CurrencyType|Period|FiscalYearSettings',
    'Email(Template|Status)|BrandTemplate|Folder|Document|Report|Dashboard|StaticResource|Apex\\w+|Flow\\w+',
    'Network\\w*|Community|Site|CollaborationGroup\\w*|Topic\\w*|External(DataSource|DataUserAuth)|\\w+Definition',
    'Process(Instance\\w*|Node)|SlaProcess|MilestoneType|(Case|Entity)Milestone|CaseTeam\\w+|Forecasting\\w+',
    '(Case|Contract|Lead|Order|Solution|Task)Status|OpportunityStage|OpportunitySplitType|CampaignInfluenceModel',
    'Content\\w+|AI[A-Z]\\w+|MatchingInformation|ListEmail\\w*|RecordAction',
  ].join('|')})$`,
);

/** Custom metadata types, platform events and external objects keep no records of their own in the org. */
const NO_RECORDS = /__(mdt|e|x)$/;

/** Business records that have neither a page layout nor triggers. */
const PLAIN_CHILDREN =
  /(ContactRole|Competitor|TeamMember|__DataCategorySelection)$|^(CampaignMemberStatus|EntitlementContact|Pricebook\w+)$/;

type Exclusion = 'bookkeeping' | 'files' | 'autoCreated' | 'readonly';

/** Why no plan should list the object. Undefined if a plan may. */
export function exclusionOf({ name, queryable, custom }: ObjectSummary): Exclusion | undefined {
  if (hasByProducts(name)) return 'bookkeeping';
  if (FILES.test(name)) return 'files';
  if (ruleOf(name).warnIfInserted) return 'autoCreated';
  const isSetup = custom ? NO_RECORDS.test(name) : SETUP.test(name);
  return !queryable || isSetup || ruleOf(name).readonly ? 'readonly' : undefined;
}

/**
 * Whether init may add the object unasked. Salesforce has hundreds of internal objects, too many to list, and they
 * differ from business objects in having neither page layouts nor triggers.
 */
export function mayBeProposed(object: ObjectSummary): boolean {
  const isInternal = object.layoutable === false && object.triggerable === false && !PLAIN_CHILDREN.test(object.name);
  return !exclusionOf(object) && (object.custom || !isInternal);
}
