import {
  address,
  createOnly,
  lookup,
  personName,
  readOnly,
  required,
  strictPicklist,
  text,
  typed,
} from './declaration.ts';

export const currencies = ({ multiCurrency }) => (Array.isArray(multiCurrency) ? multiCurrency : ['USD', 'EUR', 'GBP']);

export const countries = {
  US: {
    name: 'United States',
    states: { CA: 'California', IL: 'Illinois', NY: 'New York', OR: 'Oregon', TX: 'Texas', WA: 'Washington' },
  },
  CA: { name: 'Canada', states: { BC: 'British Columbia', ON: 'Ontario', QC: 'Quebec' } },
  AU: { name: 'Australia', states: { NSW: 'New South Wales', WA: 'Western Australia' } },
  DE: { name: 'Germany', states: {} },
  FR: { name: 'France', states: {} },
  GB: { name: 'United Kingdom', states: {} },
};

const AUDITED =
  /^(Account|Contact|Opportunity|Lead|Case|Task|Event|CampaignMember|ContentVersion|Attachment|Note)$|__c$/;
const PRICED =
  /^(Account|Contact|Lead|Case|Campaign|Asset|Opportunity(LineItem)?|Product2|Pricebook(2|Entry)|Quote(LineItem)?|Order(Item)?|Contract)$|__c$/;
const FIXED_CURRENCY = {
  PricebookEntry: createOnly,
  OpportunityLineItem: readOnly,
  QuoteLineItem: readOnly,
  OrderItem: readOnly,
};

function addPersonAccounts({ Account, Contact, RecordType }) {
  RecordType.fields.IsPersonType = typed('boolean', readOnly);
  Contact.fields.IsPersonAccount = typed('boolean', readOnly);
  if (!Account.recordTypes.some((type) => type.person)) {
    if (!Account.recordTypes.length) Account.recordTypes.push({ developerName: 'Business', default: true });
    Account.recordTypes.push({ developerName: 'PersonAccount', name: 'Person Account', person: true });
  }
  if (Account.fields.IsPersonAccount) return;
  Object.assign(Account.fields, personName, address('PersonMailing'), {
    Name: text(255),
    LastName: text(80, { compound: 'Name' }),
    PersonContactId: lookup('Contact', null, readOnly),
    IsPersonAccount: typed('boolean', readOnly),
  });
  for (const name of ['Email', 'MobilePhone', 'HomePhone', 'Title', 'Department', 'Birthdate', 'HasOptedOutOfEmail'])
    if (Contact.fields[name]) Account.fields[`Person${name}`] = Contact.fields[name];
  for (const [name, field] of Object.entries(Contact.fields))
    if (name.endsWith('__c') && field.type !== 'reference')
      Account.fields[name.replace(/c$/, 'pc')] = { ...field, required: false };
}

function addAddressCodes(fields) {
  const labels = Object.fromEntries(Object.entries(countries).map(([code, { name }]) => [code, name]));
  const states = [...new Set(Object.values(countries).flatMap((country) => Object.keys(country.states)))];
  for (const compound of Object.keys(fields).filter((name) => fields[name].type === 'address')) {
    const prefix = compound.replace(/Address$/, '');
    fields[`${prefix}StateCode`] = strictPicklist(states.join('|'), { compound });
    fields[`${prefix}CountryCode`] = strictPicklist(Object.keys(countries).join('|'), { compound, labels });
  }
}

/** Adds and removes the objects and fields that come with the org's features. */
export function applyFeatures(objects, features) {
  if (!features.contactsToMultipleAccounts) delete objects.AccountContactRelation;
  if (!features.quotes) {
    delete objects.Quote;
    delete objects.QuoteLineItem;
    delete objects.Opportunity?.fields.SyncedQuoteId;
  }
  if (features.personAccounts) addPersonAccounts(objects);
  if (features.multiCurrency) {
    objects.CurrencyType = {
      keyPrefix: '01L',
      storage: 0,
      deletable: false,
      recordTypes: [],
      fields: {
        Id: objects.User.fields.Id,
        IsoCode: text(3, required),
        ConversionRate: typed('double'),
        IsActive: typed('boolean'),
        IsCorporate: typed('boolean'),
      },
    };
  }
  for (const [name, { fields }] of Object.entries(objects)) {
    if (features.stateAndCountryPicklists) addAddressCodes(fields);
    if (features.multiCurrency && PRICED.test(name)) {
      const codes = currencies(features);
      fields.CurrencyIsoCode = strictPicklist(codes.join('|'), { default: codes[0] }, FIXED_CURRENCY[name]);
    }
    if (features.auditFields && AUDITED.test(name))
      for (const field of Object.keys(fields))
        if (/^(Created|LastModified)(Date|ById)$|^Converted(Date|\w+Id)$|^ClosedDate$/.test(field))
          fields[field] = { ...fields[field], createable: true };
  }
}
