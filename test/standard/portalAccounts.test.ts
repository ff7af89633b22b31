import { expect } from 'chai';
import { entry, importInto, lines, succeeded } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

for (const field of ['IsCustomerPortal', 'IsPartner']) {
  describe(`Account.${field}, whose clearing deletes the account's site roles for good`, () => {
    async function imported(inTarget, inFile) {
      const org = await startOrg({ features: { sites: true } });
      const Id = org.seed('Account', { Name: 'Harbor', Phone: 'old', [field]: inTarget });
      org.seed('UserRole', { Name: 'Harbor Partner User', PortalAccountId: Id });
      const folder = workspace(
        { objects: [entry(`SELECT Name, Phone, ${field} FROM Account`, 'Upsert')] },
        { 'Account.csv': lines(`Name,Phone,${field}`, `Harbor,new,${inFile}`) },
      );
      const { warnings } = succeeded(await importInto(org, folder));
      return { org, Id, folder, warnings };
    }

    it('is never cleared by import, which says so', async () => {
      const { org, Id, warnings } = await imported(true, false);
      expect([org.row(Id)[field], org.row(Id).Phone, org.count('UserRole')]).to.deep.equal([true, 'new', 1]);
      expect(warnings.join()).to.include(field);
    });

    it('is set by import, and never cleared by undo, which says so', async () => {
      const { org, Id, folder } = await imported(false, true);
      const { result } = succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
      expect([org.row(Id)[field], org.row(Id).Phone, org.count('UserRole')]).to.deep.equal([true, 'old', 1]);
      expect(result.leftAlone).to.deep.equal([{ object: 'Account', id: Id, cause: 'irreversible' }]);
    });
  });
}
