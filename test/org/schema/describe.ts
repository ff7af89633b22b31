import type { Field } from './field.ts';
import type { SObject } from './schema.ts';

export const MASTER_RECORD_TYPE = '012000000000000AAA';

const SOAP_TYPES = {
  id: 'tns:ID',
  boolean: 'xsd:boolean',
  number: 'xsd:double',
  date: 'xsd:date',
  datetime: 'xsd:dateTime',
  time: 'xsd:time',
  blob: 'xsd:base64Binary',
  text: 'xsd:string',
};
const all = (value, keys: string) => Object.fromEntries(keys.split(' ').map((key) => [key, value]));
const FIELD_BLANKS = {
  ...all(
    false,
    'aiPredictionField dependentPicklist deprecatedAndHidden displayLocationInDecimal encrypted formulaTreatNullNumberAsZero highScaleNumber htmlFormatted queryByDistance searchPrefilterable writeRequiresMasterRead',
  ),
  ...all(
    null,
    'controllerName defaultValueFormula filteredLookupInfo inlineHelpText mask maskType referenceTargetField',
  ),
};

export const isSortable = (field: Field) =>
  field.filterable && field.kind !== 'compound' && field.type !== 'multipicklist';
export const isGroupable = (field: Field) =>
  isSortable(field) && !field.isDecimal && !field.formula && !field.autoNumber && !/time$/.test(field.kind);

function describeField(field: Field, object: SObject) {
  const { name, label, type, kind, length, precision, scale, custom, createable, updateable, filterable, idLookup } =
    field;
  const isPolymorphic = field.to.length > 1;
  return {
    ...FIELD_BLANKS,
    aggregatable: isSortable(field) && kind !== 'boolean',
    byteLength: kind === 'id' ? 18 : length * 3,
    calculated: Boolean(field.formula),
    calculatedFormula: field.formulaText ?? null,
    cascadeDelete: Boolean(custom && field.cascade),
    defaultValue: kind === 'boolean' ? (field.default ?? null) : null,
    defaultedOnCreate: field.default !== undefined || Boolean(field.autoNumber) || type === 'id',
    digits: type === 'int' ? 9 : 0,
    extraTypeInfo: type === 'textarea' ? 'plaintextarea' : null,
    groupable: isGroupable(field),
    nameField:
      name === 'Name' || /^(Case|Order|Contract)Number$/.test(name) || (name === 'Subject' && type === 'combobox'),
    namePointing: isPolymorphic,
    permissionable: !field.required,
    polymorphicForeignKey: isPolymorphic,
    relationshipOrder: field.masterDetail ? object.lookups.filter((other) => other.masterDetail).indexOf(field) : null,
    restrictedDelete: Boolean(custom && type === 'reference' && (field.restrict ?? (field.required && !field.cascade))),
    soapType: type === 'int' ? 'xsd:int' : (SOAP_TYPES[kind] ?? `urn:${type}`),
    sortable: isSortable(field),
    ...field.recorded,
    name,
    label,
    type,
    length,
    precision,
    scale,
    custom,
    createable,
    updateable,
    filterable,
    idLookup,
    autoNumber: Boolean(field.autoNumber),
    caseSensitive: Boolean(field.caseSensitive),
    compoundFieldName: field.compound ?? null,
    externalId: Boolean(field.externalId),
    nillable: !field.required,
    picklistValues: (field.values ?? []).map((value) => ({
      active: true,
      defaultValue: value === field.default,
      label: field.labels?.[value] ?? value,
      validFor: null,
      value,
    })),
    referenceTo: field.to,
    relationshipName: field.relationshipName,
    restrictedPicklist: Boolean(field.restricted),
    unique: Boolean(field.unique),
    ...(field.externalLookup && {
      type: 'reference',
      extraTypeInfo: 'externallookup',
      referenceTo: [field.externalLookup],
      relationshipName: name.replace(/c$/, 'r'),
    }),
  };
}

/** An object's entry in the global describe. */
export function summarize(object: SObject, root: string) {
  const { name, label, custom, keyPrefix, createable, updateable, deletable, queryable } = object;
  const url = `${root}/sobjects/${name}`;
  return {
    ...all(
      false,
      'activateable deepCloneable deprecatedAndHidden feedEnabled hasSubtypes isInterface isSubtype mergeable',
    ),
    ...all(!object.associate, 'layoutable mruEnabled searchable triggerable'),
    ...all(true, 'replicateable retrieveable'),
    associateEntityType: object.associate?.[0] ?? null,
    associateParentEntity: object.associate?.[1] ?? null,
    customSetting: Boolean(object.customSetting),
    labelPlural: object.recorded?.labelPlural ?? `${label}s`,
    undeletable: deletable,
    name,
    label,
    custom,
    keyPrefix,
    createable,
    updateable,
    deletable,
    queryable,
    urls: { rowTemplate: `${url}/{ID}`, describe: `${url}/describe`, sobject: url },
  };
}

export function describeObject(object: SObject, root: string) {
  const recordTypeInfo = ({ id, developerName, name = developerName, active = true, available = true, ...type }) => ({
    active,
    available,
    defaultRecordTypeMapping: Boolean(type.default),
    developerName,
    master: id === MASTER_RECORD_TYPE,
    name,
    recordTypeId: id,
    urls: { layout: `${root}/sobjects/${object.name}/describe/layouts/${id}` },
  });
  const master = {
    id: MASTER_RECORD_TYPE,
    developerName: 'Master',
    default: !object.recordTypes.some((type) => type.default),
  };
  return {
    ...summarize(object, root),
    ...all(
      null,
      'defaultImplementation extendedBy extendsInterfaces implementedBy implementsInterfaces listviewable lookupLayoutable networkScopeFieldName',
    ),
    ...all(!object.associate, 'compactLayoutable searchLayoutable'),
    ...all([], 'actionOverrides namedLayoutInfos'),
    sobjectDescribeOption: 'FULL',
    supportedScopes: [{ label: `All ${object.label}`, name: 'everything' }],
    childRelationships: object.children
      .filter(({ field }) => !field.hidden && !/^(CreatedBy|LastModifiedBy)Id$/.test(field.name))
      .map((child) => ({
        cascadeDelete: child.cascade,
        childSObject: child.object.name,
        deprecatedAndHidden: false,
        field: child.field.name,
        junctionIdListNames: [],
        junctionReferenceTo: [],
        relationshipName: child.name,
        restrictedDelete: child.restrict,
      })),
    fields: object.fields.filter((field) => !field.hidden).map((field) => describeField(field, object)),
    recordTypeInfos: [...object.recordTypes, master].map(recordTypeInfo),
  };
}
