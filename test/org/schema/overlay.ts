import { handlerObject, listingObjects, permissionObjects } from '../automation/objects.ts';
import { permissionObject } from '../permissions.ts';
import { activityObjects } from './activityObjects.ts';
import { customerObjects } from './customerObjects.ts';
import { lookup, queueOwner, readOnly, systemFields, text } from './declaration.ts';
import { applyFeatures } from './features.ts';
import { objectsByFeature } from './optionalObjects.ts';
import { salesObjects } from './salesObjects.ts';
import { setupObjects } from './setupObjects.ts';

const standardObjects = {
  ...setupObjects,
  ...customerObjects,
  ...salesObjects,
  ...activityObjects,
  ...permissionObjects,
};
const optionalObjects = {
  ...objectsByFeature,
  npsp: handlerObject('npsp__'),
  eda: handlerObject('hed__'),
  unprefixedHandlers: handlerObject(''),
};
const Id = { type: 'id', required: true, idLookup: true, ...readOnly };
const defined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

function layFields(base, changes = {}) {
  const fields = { ...base };
  for (const [name, change] of Object.entries(changes)) {
    if (change === null) delete fields[name];
    else fields[name] = { ...fields[name], ...(typeof change === 'string' ? { type: change } : change) };
  }
  return fields;
}

function newObject(name, { fields = {} }) {
  if (!name.includes('__')) return { fields: { Id, ...systemFields }, recordTypes: [] };
  const isDetail = Object.values(fields).some((field) => field?.cascade && field.required);
  const Name = text(80, { idLookup: true, default: (row) => row.Id.slice(0, 15) });
  return { activities: true, recordTypes: [], fields: { Id, ...(isDetail ? {} : queueOwner), Name, ...systemFields } };
}

function layObject(objects, name, declaration) {
  if (declaration === null) return void delete objects[name];
  const base = objects[name] ?? newObject(name, declaration);
  const recordTypes = (declaration.recordTypes ?? []).map((type) =>
    typeof type === 'string' ? { developerName: type } : type,
  );
  objects[name] = {
    ...base,
    ...declaration,
    fields: layFields(base.fields, declaration.fields),
    recordTypes: [...base.recordTypes, ...recordTypes],
  };
}

function recordedField(field, builtIn) {
  const isUser = field.defaultedOnCreate && !field.nillable && field.referenceTo?.includes('User');
  const fallback = field.defaultValue ?? field.picklistValues?.find((entry) => entry.defaultValue)?.value;
  return defined({
    ...builtIn,
    ...defined({
      ...Object.fromEntries(
        [
          'type',
          'label',
          'createable',
          'updateable',
          'filterable',
          'unique',
          'externalId',
          'idLookup',
          'caseSensitive',
          'length',
          'precision',
          'scale',
          'relationshipName',
        ].map((key) => [key, field[key]]),
      ),
      required: !field.nillable,
      values: field.picklistValues?.filter((entry) => entry.active).map((entry) => entry.value),
      restricted: field.restrictedPicklist,
      autoNumber: field.autoNumber && (builtIn?.autoNumber ?? true),
      default: isUser ? queueOwner.OwnerId.default : (fallback ?? undefined),
      to: field.referenceTo,
      cascade: field.cascadeDelete || undefined,
      restrict: field.restrictedDelete || undefined,
      compound: field.compoundFieldName,
      recorded: field,
    }),
  });
}

/** A recorded describe decides which fields there are; the built-in object still supplies their behaviour. */
function layDescribe(objects, describe) {
  const { name, label, keyPrefix, createable, updateable, deletable, queryable, customSetting } = describe;
  const base = objects[name] ?? newObject(name, {});
  objects[name] = {
    ...base,
    ...defined({ label, createable, updateable, deletable, queryable, customSetting }),
    keyPrefix: base.keyPrefix ?? (describe.custom ? undefined : keyPrefix),
    recorded: describe,
    fields: Object.fromEntries(
      describe.fields.map((field) => [field.name, recordedField(field, base.fields[field.name])]),
    ),
    recordTypes: (describe.recordTypeInfos ?? [])
      .filter((type) => !type.master)
      .map((type) => ({
        developerName: type.developerName ?? type.name,
        name: type.name,
        active: type.active,
        available: type.available,
        default: type.defaultRecordTypeMapping,
        person: name === 'Account' && /^Person/.test(type.developerName),
      })),
  };
}

/** The built-in objects, then the recorded describes, then the declared schema, then the features. */
export function overlay({ schema = {}, describes = [], permissions = undefined }, features) {
  const objects = {};
  for (const [name, declaration] of Object.entries(standardObjects)) layObject(objects, name, declaration);
  if (permissions?.ViewSetup !== false || !features.setupPermissionsChecked)
    for (const [name, declaration] of Object.entries(listingObjects)) layObject(objects, name, declaration);
  if (permissions) layObject(objects, 'UserPermissionAccess', permissionObject(permissions));
  for (const [feature, added] of Object.entries(optionalObjects))
    if (features[feature])
      for (const [name, declaration] of Object.entries(added)) layObject(objects, name, declaration);
  for (const describe of describes) layDescribe(objects, describe);
  for (const [name, declaration] of Object.entries(schema)) layObject(objects, name, declaration);
  if (objects.Account?.fields.IsPersonAccount) features.personAccounts = true;
  applyFeatures(objects, features);
  for (const [name, object] of Object.entries(objects))
    if (object.recordTypes.length)
      object.fields.RecordTypeId ??= lookup('RecordType', null, name === 'CampaignMember' ? readOnly : {});
  return objects;
}
