import { reject } from '../errors.ts';
import { lineTotal } from '../schema/salesObjects.ts';
import { INTEGRITY, isSet } from './common.ts';

const LINES = {
  OpportunityLineItem: { parent: 'OpportunityId', total: 'Amount' },
  QuoteLineItem: { parent: 'QuoteId', total: 'TotalPrice' },
  OrderItem: { parent: 'OrderId', total: 'TotalAmount' },
};

/** Where the org has these fields, a product has a price for each of their values. */
const PRICED_APART = ['CurrencyIsoCode', 'ProductSellingModelId'];

const siblingEntries = (row, data) =>
  data
    .find('PricebookEntry', { Product2Id: row.Product2Id })
    .filter(
      (entry) => entry.Id !== row.Id && PRICED_APART.every((name) => (entry[name] ?? null) === (row[name] ?? null)),
    );

export function keepStandardBook(row) {
  if (row.IsStandard) reject('DELETE_FAILED', 'The standard price book cannot be deleted.');
}

export function fillEntry(row, { data }) {
  const product = data.row(row.Product2Id);
  Object.assign(row, { Name: product?.Name, ProductCode: product?.ProductCode });
}

export function checkEntry(row, { data, old }) {
  const siblings = siblingEntries(row, data);
  if (!old && siblings.some((entry) => entry.Pricebook2Id === row.Pricebook2Id))
    reject(INTEGRITY, 'This price definition already exists in this price book');
  if (row.Pricebook2Id === data.standardPricebookId) return;
  const standard = siblings.find((entry) => entry.Pricebook2Id === data.standardPricebookId);
  if (!standard && !old)
    reject('STANDARD_PRICE_NOT_DEFINED', 'Before creating a custom price, create a standard price.');
  if (standard && row.UseStandardPrice && row.UnitPrice !== standard.UnitPrice)
    reject(
      INTEGRITY,
      'field integrity exception: UnitPrice (must match the standard price when UseStandardPrice is set)',
      'UnitPrice',
    );
}

export function keepStandardPrice(row, { data, cascaded }) {
  if (!cascaded && row.Pricebook2Id === data.standardPricebookId && siblingEntries(row, data).length)
    reject('DELETE_FAILED', 'This standard price cannot be deleted while the product has prices in other price books.');
}

/** Lines decide their opportunity's amount, and pin its book and currency. */
export function freezeByLines(row, { old }) {
  if (!old?.HasOpportunityLineItem) return;
  row.Amount = old.Amount;
  for (const name of ['Pricebook2Id', 'CurrencyIsoCode'])
    if (row[name] !== old[name])
      reject(INTEGRITY, `field integrity exception: ${name} (cannot change on an opportunity with line items)`, name);
}

export function fillLine(row, { data, object, old }) {
  const parent = !old && data.row(row[LINES[object.name].parent]);
  if (!parent) return;
  const entry = data.row(row.PricebookEntryId);
  const refuse = (reason: string) =>
    reject(INTEGRITY, `field integrity exception: PricebookEntryId (${reason})`, 'PricebookEntryId');
  if (!entry) refuse('must specify pricebook entry id');
  if (!entry.IsActive && data.features.inactiveEntriesRefused) refuse('pricebook entry is inactive');
  if (!parent.Pricebook2Id && object.name !== 'OpportunityLineItem') refuse('price book not set on the parent record');
  if (!parent.Pricebook2Id) data.patch(parent.Id, { Pricebook2Id: entry.Pricebook2Id });
  else if (parent.Pricebook2Id !== entry.Pricebook2Id)
    refuse('pricebook entry is in a different pricebook than the one assigned to the parent record');
  if (entry.CurrencyIsoCode !== parent.CurrencyIsoCode)
    refuse('pricebook entry currency code does not match the currency code of the parent record');
  if (row.Product2Id && row.Product2Id !== entry.Product2Id) refuse('pricebook entry is for another product');
  if (object.name === 'OrderItem' && !isSet(row.UnitPrice))
    reject('REQUIRED_FIELD_MISSING', 'Order Products must have a Unit Price.', 'UnitPrice');
  row.ListPrice ??= entry.UnitPrice;
  Object.assign(row, {
    Product2Id: entry.Product2Id,
    ProductCode: entry.ProductCode,
    Name: `${parent.Name} ${entry.Name}`,
    CurrencyIsoCode: parent.CurrencyIsoCode,
  });
}

export function priceOpportunityLine(row, { sent }) {
  if (isSet(sent.UnitPrice) && isSet(sent.TotalPrice))
    reject(
      INTEGRITY,
      'field integrity exception: UnitPrice, TotalPrice (only one of unit price or total price may be specified)',
      'UnitPrice',
      'TotalPrice',
    );
  if (row.Quantity === 0)
    reject(INTEGRITY, 'field integrity exception: Quantity (quantity must be nonzero)', 'Quantity');
  if (isSet(sent.TotalPrice))
    row.UnitPrice = Math.round((row.TotalPrice * 10_000) / (100 - (row.Discount ?? 0)) / row.Quantity) / 100;
  else if (isSet(row.UnitPrice)) row.TotalPrice = lineTotal(row);
  else
    reject(
      INTEGRITY,
      'field integrity exception: UnitPrice, TotalPrice (must specify unit price or total price)',
      'UnitPrice',
      'TotalPrice',
    );
}

export function sumLines(row, { data, object }) {
  const { parent, total } = LINES[object.name];
  if (!data.row(row[parent])) return;
  const { lines, sum } = data.store
    .statement(
      `SELECT count(*) AS lines, round(total(TotalPrice), 2) AS sum FROM ${object.table} WHERE ${parent} = ? AND IsDeleted = 0`,
    )
    .get(row[parent]);
  data.patch(row[parent], { [total]: sum, HasOpportunityLineItem: lines > 0 });
}
