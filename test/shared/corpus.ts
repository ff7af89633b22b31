import { globSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const corpus = join(import.meta.dirname, '../../../shared/sfdmu/corpus');

export const folders = globSync('**/export.json', { cwd: corpus }).map(dirname).sort();

/** The plans that are refused, with what the error says. */
export const FAULTY_PLANS = {
  'Fredo-255__SFDMU/demo4': 'the add-on "core:RecordsTransform" is not supported',
  'Zachary-Wyatt-ncino__nCino_SFDMU/diff': 'not "Diff"',
  'Zachary-Wyatt-ncino__nCino_SFDMU/nCinoUI': 'line 29, column 1: this is not JSON',
  'Zachary-Wyatt-ncino__nCino_SFDMU/object_set': 'JSON has no comments',
  'nickmorozov__sf-template/config': 'the placeholder ${SALES_ORGS} has not been filled in',
  'nickmorozov__sf-template/import': 'the placeholder ${SALES_ORGS} has not been filled in',
};

/** The folders whose files are refused. `mend` takes the fault out, to show that the rest of the folder loads. */
export const FAULTY_FILES = {
  'anika02__library/data': {
    fault: 'one row lacks a cell, and an unquoted comma gives another one too many',
    error: /line 2: the row has 9 cells.*line 4: the row has 11 cells/s,
    mend: ['Book__c.csv', /^a0K7Q0000029ZISU[BD]2,.*\n/gm, ''],
  },
  'bgaldino__rlm-base-dev/mfg-multicurrency': {
    fault: 'components name their group by a key that three different groups of one product have',
    error: /ProductComponentGroupId names "FESBA-FRD", which fits .*ProductComponentGroup.csv \(lines 2, 3, 4\)/,
    mend: ['ProductComponentGroup.csv', /^FESBA-FRD,,(USD,,,,(Misc|Installation),)/gm, '$2;FESBA-FRD,$2,$1'],
  },
  'bgaldino__rlm-base-dev/mfg-pcm': {
    fault: 'attributes name their parent by a name that two different rows have, and not by its key',
    error: /ProductClassificationAttributeId names "Voltage", which fits .*Attr.csv \(lines 14, 33\)/,
    mend: [
      'ProductClassificationAttr.csv',
      /^((?:Voltage PC|Switchgear Bay).*),(Voltage|Total Power Required \(kW\)),/gm,
      '$1,$2 2,',
    ],
  },
  'bgaldino__rlm-base-dev/qb-accounting': {
    fault: 'an entry has the externalId of the entry above it, which is in neither its query nor its file',
    error: /BillingBatchFilterCriteria.csv has no column for JournalEntryRuleName/,
    mend: [
      'export.json',
      /(FROM BillingBatchFilterCriteria.*?)JournalEntryRuleName/s,
      '$1BillingBatchFilterCriteriaNumber',
    ],
  },
};
