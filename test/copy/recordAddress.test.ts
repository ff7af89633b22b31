import { expect } from 'chai';
import { isSameOrgHost, parseRecordAddress } from '../../src/init/recordAddress.ts';

const id = '500Dn00000AbCdEIAV';
const short = id.slice(0, 15);
const other = '001Dn00000AbCdEIAV';

describe("a record's address", () => {
  it('is an id of either length, and a long one in any letter case', () => {
    for (const text of [id, ` ${short} `, id.toLowerCase(), id.toUpperCase()])
      expect(parseRecordAddress(text).id, text).to.equal(id);
  });

  it('is a URL of Lightning, a console, Classic or Visualforce', () => {
    for (const url of [
      `https://acme.lightning.force.com/lightning/r/Case/${id}/view`,
      `acme.lightning.force.com/lightning/r/${id}/related/Tasks/view`,
      `https://acme.lightning.force.com/lightning/r/Service_Case__c/${id}/view?ws=%2Flightning%2Fr%2FAccount%2F${other}%2Fview`,
      `https://acme.lightning.force.com/lightning/r/OpportunityLineItem/${id}/view`,
      `https://acme.lightning.force.com/lightning/r/WorkOrderLineItem/${id}/view`,
      `https://acme.lightning.force.com/one/one.app#/sObject/${id}/view`,
      `https://acme.my.salesforce.com/${short}`,
      `https://acme.my.salesforce.com/${short}/e?retURL=%2F${other}`,
      `https://acme--c.vf.force.com/apex/CasePage?id=${id}`,
    ]) {
      const address = parseRecordAddress(url);
      expect([address?.id, isSameOrgHost(address?.host, 'acme.my.salesforce.com')], url).to.deep.equal([id, true]);
    }
  });

  it('is nothing else', () => {
    const lists = 'https://acme.lightning.force.com/lightning/o/Case/list?filterName=00BDn00000AbCdEMAV';
    for (const text of ['', '00001042', `${short}I`, `${short}555`, `${id}' OR Id != '`, lists])
      expect(parseRecordAddress(text), text).to.equal(undefined);
  });

  it('tells a sandbox from its production org and from other sandboxes', () => {
    const dev = 'acme--dev.sandbox.my.salesforce.com';
    for (const host of ['acme--dev.sandbox.lightning.force.com', 'acme--dev--c.sandbox.vf.force.com'])
      expect(isSameOrgHost(host, dev), host).to.equal(true);
    for (const host of ['acme.lightning.force.com', 'acme--qa.sandbox.lightning.force.com', 'acme--c.vf.force.com'])
      expect(isSameOrgHost(host, dev), host).to.equal(false);
  });
});
