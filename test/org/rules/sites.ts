/** Clearing either checkbox permanently deletes the account's site roles. */
export function deleteRolesOfDisabledAccount(row, { data, old }) {
  if (!['IsCustomerPortal', 'IsPartner'].some((name) => old?.[name] && !row[name])) return;
  for (const role of data.find('UserRole', { PortalAccountId: row.Id }))
    data.store.remove(data.schema.get('UserRole'), role, true);
}
