import { reject } from '../errors.ts';
import { dateText } from '../values.ts';
import { changed, INTEGRITY } from './common.ts';
import { sumLines } from './pricing.ts';

const LINE_FIELDS = [
  'PricebookEntryId',
  'Product2Id',
  'Quantity',
  'UnitPrice',
  'Discount',
  'ListPrice',
  'TotalPrice',
  'ServiceDate',
  'Description',
  'CurrencyIsoCode',
];
const lineValues = (line) => Object.fromEntries(LINE_FIELDS.map((name) => [name, line[name]]));

export function addContactRole(row, { data, old }) {
  if (!old && row.ContactId)
    data.create('OpportunityContactRole', { OpportunityId: row.Id, ContactId: row.ContactId, IsPrimary: true });
}

/** An opportunity has one primary role, and its ContactId follows that role. */
export function followPrimaryRole(row, { data, old, operation }) {
  const isPrimary = row.IsPrimary && operation !== 'delete';
  if (!(isPrimary || old?.IsPrimary) || !data.row(row.OpportunityId)) return;
  for (const role of data.find('OpportunityContactRole', { OpportunityId: row.OpportunityId, IsPrimary: true }))
    if (role.Id !== row.Id) data.patch(role.Id, { IsPrimary: false });
  data.patch(row.OpportunityId, { ContactId: isPrimary ? row.ContactId : null });
}

export function fillQuote(row, { data }) {
  row.AccountId = data.row(row.OpportunityId)?.AccountId;
}

export function checkSyncedQuote(row, { data, old }) {
  if (row.SyncedQuoteId && changed(row, old, 'SyncedQuoteId') && data.row(row.SyncedQuoteId).OpportunityId !== row.Id)
    reject(INTEGRITY, 'The synced quote must be a child of the opportunity.', 'SyncedQuoteId');
}

function copyQuoteLines(data, { Id: QuoteId, OpportunityId, Pricebook2Id }) {
  if (!data.features.quoteSyncRewritesLines) return;
  const object = data.schema.get('OpportunityLineItem');
  for (const line of data.find(object.name, { OpportunityId })) data.store.remove(object, line, true);
  for (const line of data.find('QuoteLineItem', { QuoteId }))
    data.create(object.name, { ...lineValues(line), OpportunityId });
  if (Pricebook2Id) data.patch(OpportunityId, { Pricebook2Id });
  sumLines({ OpportunityId }, { data, object });
}

export function syncQuote(row, { data, old }) {
  if (!changed(row, old, 'SyncedQuoteId')) return;
  if (old?.SyncedQuoteId) data.patch(old.SyncedQuoteId, { IsSyncing: false });
  if (!row.SyncedQuoteId) return;
  data.patch(row.SyncedQuoteId, { IsSyncing: true });
  copyQuoteLines(data, data.row(row.SyncedQuoteId));
}

export function syncFromQuoteLine(row, { data }) {
  const quote = data.row(row.QuoteId);
  if (quote?.IsSyncing) copyQuoteLines(data, quote);
}

export function syncFromOpportunityLine(row, { data, old }) {
  const QuoteId = !old && data.features.quoteSyncRewritesLines && data.row(row.OpportunityId).SyncedQuoteId;
  if (!QuoteId) return;
  data.create('QuoteLineItem', { ...lineValues(row), QuoteId });
  sumLines({ QuoteId }, { data, object: data.schema.get('QuoteLineItem') });
}

const isActivated = (row) => row?.StatusCode === 'Activated';

/** Orders and contracts are inserted as drafts, and activated by an update of Status alone. */
export function settleActivation(row, { data, object, old, sent }) {
  row.StatusCode = data.find(`${object.name}Status`, { ApiName: row.Status ?? '' })[0]?.StatusCode ?? 'Draft';
  if (isActivated(row) === isActivated(old)) return;
  const refuse = (message: string) => reject('FAILED_ACTIVATION', message);
  if (!old) refuse(`Choose a valid status and save your changes. A new ${object.name.toLowerCase()} must be a draft.`);
  if (isActivated(old) && object.name === 'Contract') refuse("An activated contract's status cannot go back.");
  const others = Object.keys(sent).filter(
    (name) => name !== 'Status' && (!object.byName[name].externalId || changed(row, old, name)),
  );
  if (others.length)
    refuse(`Status is the only field that can be set while activating or deactivating: ${others.join(', ')}`);
  if (object.name === 'Order' && isActivated(row) && !data.find('OrderItem', { OrderId: row.Id }).length)
    refuse('An order must have at least one product.');
  Object.assign(row, {
    ActivatedDate: isActivated(row) ? data.now() : null,
    ActivatedById: isActivated(row) ? data.userId : null,
  });
}

/** The describe shows a cascade, but users report that a won opportunity blocks the delete of its account. */
export function keepAccountWithWonDeals(row, { data }) {
  if (data.schema.find('Opportunity') && data.find('Opportunity', { AccountId: row.Id }).some(({ IsWon }) => IsWon))
    reject('DELETE_FAILED', `${row.Name} could not be deleted because some of its opportunities are closed won.`);
}

export function keepActivated(row, { object, data }) {
  if (object.name === 'Contract' && data.permissions.DeleteActivatedContract) return;
  if (isActivated(row)) reject('DELETE_FAILED', `An activated ${object.name.toLowerCase()} cannot be deleted.`);
}

export function settleOrder(row, { data, old }) {
  row.AccountId ??= data.row(row.ContractId)?.AccountId;
  if (!row.AccountId) reject('REQUIRED_FIELD_MISSING', 'Select an account.', 'AccountId');
  if (old?.Pricebook2Id && changed(row, old, 'Pricebook2Id') && data.find('OrderItem', { OrderId: row.Id }).length)
    reject(INTEGRITY, 'The price book of an order with products cannot change.', 'Pricebook2Id');
}

export function lockActivatedItems(row, { data, operation, cascaded }) {
  if (operation !== 'update' && !cascaded && isActivated(data.row(row.OrderId)))
    reject('ENTITY_IS_LOCKED', 'Products cannot be added to or removed from an activated order.');
}

export function endContract(row) {
  if (!row.StartDate || !row.ContractTerm) return;
  const start = new Date(row.StartDate);
  row.EndDate = dateText(
    Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + row.ContractTerm, start.getUTCDate() - 1),
  );
}
