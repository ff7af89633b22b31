import { expect } from 'chai';
import { linksOf, valuesOf } from '../import/imports.ts';
import { startOrg } from '../support/index.ts';
import { recipe } from './recipe.ts';

describe('recipes', () => {
  recipe('Promote configuration tables', async ({ run, folder }) => {
    const schema = {
      Price_Rule__c: { fields: { Discount__c: 'double' } },
      Price_Condition__c: {
        fields: { Rule__c: { type: 'reference', to: 'Price_Rule__c', cascade: true, required: true } },
      },
    };
    const dev = await startOrg({ alias: 'dev', schema });
    const prod = await startOrg({ alias: 'prod', kind: 'production', schema });
    const addRule = (org, Name, Discount__c, ...conditions) => {
      const Rule__c = org.insert('Price_Rule__c', { Name, Discount__c });
      for (const condition of conditions) org.insert('Price_Condition__c', { Name: condition, Rule__c });
    };
    addRule(dev, 'Volume', 7.5, 'Quantity', 'Region');
    addRule(dev, 'Partner', 10, 'Region');
    addRule(prod, 'Volume', 5, 'Quantity', 'Season');
    addRule(prod, 'Partner', 10, 'Region');
    addRule(prod, 'Winter sale', 20, 'Season');

    await run();
    await run();
    expect(prod.writes).to.equal(0);
    const actions = folder.csv('rules/reports/changes.csv').map(({ Action, Key }) => `${Action} ${Key}`);
    expect([...new Set(actions)]).to.have.members([
      'update Volume',
      'insert Region;Volume',
      'delete Winter sale',
      'delete Season;Winter sale',
      'delete Season;Volume',
    ]);

    await run({ env: { PROD_ID: prod.id } });
    expect(valuesOf(prod, 'Price_Rule__c', 'Discount__c')).to.have.members([7.5, 10]);
    expect(linksOf(prod, 'Price_Condition__c', 'Rule__c')).to.deep.equal(linksOf(dev, 'Price_Condition__c', 'Rule__c'));
  });

  recipe('Load the same folder into every environment', async ({ run }) => {
    const schema = { Endpoint__c: { fields: { Host__c: 'string', Active__c: 'boolean' } } };
    const prod = await startOrg({ alias: 'prod', kind: 'production', schema });
    for (const Name of ['Payments', 'Shipping']) prod.insert('Endpoint__c', { Name, Host__c: 'live', Active__c: true });
    const sandbox = (alias) => {
      const users = ['jo', 'kim'].map((name) => ({ Username: `${name}@acme.example.${alias}`, LastName: name }));
      return startOrg({ alias, kind: 'sandbox', schema, users });
    };
    const dev = await sandbox('dev');
    const qa = await sandbox('qa');

    await run();
    await run();
    const settings = (org) =>
      org
        .rows('Endpoint__c')
        .map((row) => [row.Name, row.Host__c, row.Active__c, org.row(row.OwnerId).LastName].join());
    expect(settings(dev)).to.have.members([
      'Payments,dev.api.acme.example,false,jo',
      'Shipping,dev.api.acme.example,true,jo',
    ]);
    expect(settings(qa)).to.have.members([
      'Payments,qa.api.acme.example,false,kim',
      'Shipping,qa.api.acme.example,true,kim',
    ]);
  });
});
