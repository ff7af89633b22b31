import { entityRows } from './automation/objects.ts';
import type { OrgData } from './data.ts';
import type { OrgOptions } from './options.ts';
import { permissionRow } from './permissions.ts';
import { currencies } from './schema/features.ts';
import { datetimeText, DAY } from './values.ts';

function addStatuses(data: OrgData, name: string) {
  const labels = data.schema.find(name)?.field('Status')?.values ?? [];
  labels.forEach((label, index) => {
    const StatusCode = /^(Activ|Complete|Shipped|Fulfilled|Signed|Live)/i.test(label)
      ? 'Activated'
      : name === 'Contract' && /Approval/.test(label)
        ? 'InApproval'
        : 'Draft';
    data.create(`${name}Status`, {
      MasterLabel: label,
      ApiName: label,
      SortOrder: index + 1,
      IsDefault: index === 0,
      StatusCode: data.schema.get(name).statusCodes?.[label] ?? StatusCode,
    });
  });
}

/** The rows that a new org already has. */
export function addInitialRows(
  data: OrgData,
  { kind = 'scratch', users = [], permissions }: OrgOptions,
  username: string,
) {
  data.create('Organization', {
    Id: data.orgId,
    Name: 'Local Org',
    Country: 'US',
    OrganizationType: kind === 'scratch' || kind === 'developer' ? 'Developer Edition' : 'Enterprise Edition',
    IsSandbox: kind === 'scratch' || kind === 'sandbox',
    TrialExpirationDate: kind === 'scratch' ? datetimeText(data.time() + 7 * DAY) : null,
  });
  data.profileId = data.create('Profile', { Name: 'System Administrator' });
  data.create('User', {
    Id: data.userId,
    Username: username,
    FirstName: 'Admin',
    LastName: 'User',
    Alias: 'admin',
    Email: 'admin@example.com',
  });
  for (const user of users) {
    const record = typeof user === 'string' ? { Username: user } : user;
    data.seed(data.schema.get('User'), { LastName: record.Username?.split('@')[0], Email: record.Username, ...record });
  }
  if (permissions) data.create('UserPermissionAccess', permissionRow(permissions));
  if (data.schema.find('Pricebook2'))
    data.standardPricebookId = data.create('Pricebook2', {
      Name: 'Standard Price Book',
      IsActive: true,
      IsStandard: true,
    });
  for (const object of data.schema.objects)
    object.recordTypes = object.recordTypes.map((type) => ({
      ...type,
      id: data.create('RecordType', {
        Name: type.name ?? type.developerName,
        DeveloperName: type.developerName,
        NamespacePrefix: type.namespace,
        SobjectType: object.name,
        IsActive: type.active ?? true,
        IsPersonType: type.person,
      }),
    }));
  for (const field of data.schema.objects.flatMap((object) => object.fields))
    data.create('FieldDefinition', {
      EntityDefinitionId: field.object,
      QualifiedApiName: field.name,
      Label: field.label,
      IsPolymorphicForeignKey: field.to.length > 1,
    });
  for (const row of entityRows(data.schema.objects)) data.create('EntityDefinition', row);
  addStatuses(data, 'Order');
  addStatuses(data, 'Contract');
  if (data.features.multiCurrency)
    currencies(data.features).forEach((IsoCode, index) =>
      data.create('CurrencyType', { IsoCode, ConversionRate: 1, IsActive: true, IsCorporate: index === 0 }),
    );
}
