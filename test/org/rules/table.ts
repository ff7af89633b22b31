import * as pricing from './pricing.ts';

/**
 * What Salesforce does to standard objects beyond their describes. A rule is `(row, context)` and runs `before` triggers,
 * as a `check` after them, `after` the row is saved, or round a delete. `*` is every object.
 */
const rules = {
  Pricebook2: { beforeDelete: [pricing.keepStandardBook] },
  PricebookEntry: {
    before: [pricing.fillEntry],
    check: [pricing.checkEntry],
    beforeDelete: [pricing.keepStandardPrice],
  },
  Opportunity: { before: [pricing.freezeByLines] },
  OpportunityLineItem: {
    before: [pricing.fillLine, pricing.priceOpportunityLine],
    after: [pricing.sumLines],
    afterDelete: [pricing.sumLines],
  },
  QuoteLineItem: { before: [pricing.fillLine], after: [pricing.sumLines], afterDelete: [pricing.sumLines] },
  OrderItem: { before: [pricing.fillLine], after: [pricing.sumLines], afterDelete: [pricing.sumLines] },
};

export function runRules(moment: string, row, context) {
  for (const rule of rules['*']?.[moment] ?? []) rule(row, context);
  for (const rule of rules[context.object.name]?.[moment] ?? []) rule(row, context);
}
