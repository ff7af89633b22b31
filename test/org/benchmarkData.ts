import type { LocalOrg } from './index.ts';
import { seededRandom } from './random.ts';
import { dateText, DAY } from './values.ts';

const OBJECTS = [
  'Product2',
  'Pricebook2',
  'PricebookEntry',
  'Account',
  'Contact',
  'Opportunity',
  'OpportunityLineItem',
  'OpportunityContactRole',
  'Case',
  'Task',
];
const INDUSTRIES = [
  'Energy',
  'Banking',
  'Retail',
  'Education',
  'Healthcare',
  'Insurance',
  'Media',
  'Shipping',
  'Technology',
  'Utilities',
];
const FIRST_NAMES = ['Ada', 'Björn', 'Chloé', 'Dev', 'Elif', 'Femi', 'Greta', 'Hiro', 'Inés', 'Jonas'];
const LAST_NAMES = ['Abara', 'Berg', 'Castillo', "D'Arcy", 'Endo', 'Fischer', 'Gupta', 'Haddad', 'Ivanov', 'Jensen'];
const CITIES = ['Portland', 'Austin', 'Chicago', 'Seattle', 'Albany', 'Fresno'];
const OWNERS = ['Archer', 'Baker', 'Carver', 'Draper'];
const ACCOUNTS_AT_A_TIME = 2000;

/** The subset is the accounts of this industry: one in ten. */
export const benchmarkIndustry = INDUSTRIES[0];

const External_Id__c = { type: 'string', length: 40, unique: true, externalId: true };

export const benchmarkSchema = {
  ...Object.fromEntries(OBJECTS.map((name) => [name, { fields: { External_Id__c } }])),
  Account: {
    fields: { External_Id__c, Primary_Contact__c: { type: 'reference', to: 'Contact' } },
    recordTypes: ['Customer', 'Partner'],
  },
};

/** Adds the owners and the queue that both orgs have, under ids and usernames of their own. */
function addPeople(org: LocalOrg) {
  const domain = org.username.split('@')[1];
  const users = OWNERS.map((LastName) => {
    const name = LastName.toLowerCase();
    return {
      FirstName: 'Sam',
      LastName,
      Username: `${name}@example.com.${domain.split('.')[0]}`,
      Email: `${name}@example.com`,
    };
  });
  return { owners: [org.userId, ...org.seed('User', users)], queue: org.addQueue('Support', ['Case']) };
}

function addCatalog(org: LocalOrg) {
  const books = [
    org.standardPricebookId,
    ...org.seed(
      'Pricebook2',
      ['Trade', 'Retail'].map((Name, index) => ({ Name, IsActive: true, External_Id__c: `BOOK-${index + 1}` })),
    ),
  ];
  const products = org.insert(
    'Product2',
    Array.from({ length: 50 }, (_, index) => ({
      Name: `Product ${index}`,
      ProductCode: `P-${index}`,
      IsActive: true,
      External_Id__c: `PROD-${index}`,
    })),
  );
  return books.map((Pricebook2Id, book) =>
    org
      .insert(
        'PricebookEntry',
        products.map((Product2Id, index) => ({
          Pricebook2Id,
          Product2Id,
          UnitPrice: 100 + index * 5 - book * 10,
          IsActive: true,
          External_Id__c: `ENTRY-${book}-${index}`,
        })),
      )
      .map((id) => org.row(id)),
  );
}

/** The 20 rows of one account, added to `rows`. */
function addFamily(rows, number: number, { org, random, accountIds, contactIds, owners, queue, books, recordTypes }) {
  const pick = (items) => items[random(items.length)];
  const crossing = (own: string, others: string[]) => (random(50) === 0 ? pick(others) : own);
  const day = () => dateText(Date.UTC(2030, 0, 1) + random(365) * DAY);
  const AccountId = accountIds[number];
  const contacts = contactIds.slice(number * 4, number * 4 + 4);
  const OwnerId = pick(owners);
  // One account in five has a parent, in its own industry unless the lookup crosses.
  const hasParent = number >= 10 && random(5) === 0;
  rows.Account.push({
    Id: AccountId,
    External_Id__c: `ACC-${number}`,
    Name: `${pick(LAST_NAMES)} ${INDUSTRIES[number % 10]} ${number}`,
    Industry: INDUSTRIES[number % 10],
    RecordTypeId: pick(recordTypes),
    OwnerId,
    Phone: `(555) 01${random(90) + 10}-${random(9000) + 1000}`,
    BillingStreet: `${random(900) + 1} Main St\nSuite ${random(50)}`,
    BillingCity: pick(CITIES),
    AnnualRevenue: random(50_000) * 1000,
    NumberOfEmployees: random(5000),
    Description: `Account ${number}, known as "No. ${number}"`,
    ParentId: hasParent ? (random(50) === 0 ? accountIds[random(number)] : accountIds[number - 10]) : null,
    Primary_Contact__c: crossing(contacts[0], contactIds),
  });
  contacts.forEach((Id, index) =>
    rows.Contact.push({
      Id,
      External_Id__c: `CON-${number}-${index}`,
      AccountId,
      OwnerId,
      FirstName: pick(FIRST_NAMES),
      LastName: pick(LAST_NAMES),
      Email: `contact${number}.${index}@example.com`,
      Title: index ? 'Buyer' : 'Director',
      ReportsToId: index ? (random(50) === 0 ? contactIds[random(accountIds.length) * 4] : contacts[0]) : null,
    }),
  );
  const opportunities = [0, 1].map((index) => {
    const Id = org.newId('Opportunity');
    const key = `${number}-${index}`;
    const Name = `Deal ${key}`;
    const entries = pick(books);
    let Amount = 0;
    for (const line of [0, 1]) {
      const { Id: PricebookEntryId, Product2Id, ProductCode, UnitPrice, Name: product } = pick(entries);
      const Quantity = random(9) + 1;
      Amount += Quantity * UnitPrice;
      rows.OpportunityLineItem.push({
        External_Id__c: `LINE-${key}-${line}`,
        OpportunityId: Id,
        PricebookEntryId,
        Product2Id,
        ProductCode,
        Name: `${Name} ${product}`,
        Quantity,
        UnitPrice,
        ListPrice: UnitPrice,
        TotalPrice: Quantity * UnitPrice,
      });
    }
    rows.Opportunity.push({
      Id,
      External_Id__c: `OPP-${key}`,
      AccountId,
      OwnerId,
      Name,
      StageName: pick(['Prospecting', 'Qualification', 'Closed Won']),
      CloseDate: day(),
      Pricebook2Id: entries[0].Pricebook2Id,
      Amount,
      HasOpportunityLineItem: true,
    });
    rows.OpportunityContactRole.push({
      External_Id__c: `ROLE-${key}`,
      OpportunityId: Id,
      ContactId: contacts[index],
      Role: 'Decision Maker',
    });
    return Id;
  });
  const cases = [0, 1].map((index) => {
    const Id = org.newId('Case');
    rows.Case.push({
      Id,
      External_Id__c: `CASE-${number}-${index}`,
      AccountId,
      ContactId: crossing(pick(contacts), contactIds),
      OwnerId: random(4) ? OwnerId : queue,
      Subject: `Case ${number}-${index}`,
      Status: pick(['New', 'Working']),
      Origin: pick(['Phone', 'Email', 'Web']),
    });
    return Id;
  });
  [AccountId, AccountId, ...opportunities, cases[0]].forEach((WhatId, index) =>
    rows.Task.push({
      External_Id__c: `TASK-${number}-${index}`,
      WhatId,
      WhoId: crossing(pick(contacts), contactIds),
      AccountId,
      OwnerId,
      Subject: pick(['Call', 'Email', 'Meeting']),
      Status: pick(['Not Started', 'In Progress']),
      ActivityDate: day(),
    }),
  );
}

/** Fills an org that has `benchmarkSchema`, the same way every time. With 0 accounts it makes a target: the people, and a key on the standard book. */
export function fillBenchmark(org: LocalOrg, accounts: number) {
  const people = addPeople(org);
  org.seed('Pricebook2', { Id: org.standardPricebookId, External_Id__c: 'BOOK-0' });
  if (!accounts) return;
  const newIds = (object: string, length: number) => Array.from({ length }, () => org.newId(object));
  const world = {
    org,
    ...people,
    random: seededRandom(20),
    books: addCatalog(org),
    accountIds: newIds('Account', accounts),
    contactIds: newIds('Contact', accounts * 4),
    recordTypes: ['Customer', 'Partner'].map((name) => org.recordTypeId('Account', name)),
  };
  for (let first = 0; first < accounts; first += ACCOUNTS_AT_A_TIME) {
    const rows = Object.fromEntries(OBJECTS.map((name) => [name, []]));
    for (let number = first; number < Math.min(accounts, first + ACCOUNTS_AT_A_TIME); number++)
      addFamily(rows, number, world);
    for (const name of OBJECTS) org.seed(name, rows[name]);
  }
}

/** The ten objects, all of them or the slice that one industry's accounts bring. */
export function benchmarkPlan({ subset = false } = {}) {
  const objects = OBJECTS.map((name) => ({
    query: `SELECT all FROM ${name}`,
    operation: 'Upsert',
    externalId: 'External_Id__c',
  }));
  if (!subset) return { objects };
  return { objects, subset: { criteria: [{ object: 'Account', where: `Industry = '${benchmarkIndustry}'` }] } };
}
