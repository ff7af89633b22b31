import { reject } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import { Component, type ComponentOptions, type Save } from './component.ts';
import { durableId } from './objects.ts';

/** `when` is the error condition: a row for which it holds is refused. */
export type ValidationRuleOptions = ComponentOptions & { message?: string; field?: string; formula?: string };

const BLANKS = {
  active: false,
  description: null,
  errorConditionFormula: null,
  errorDisplayField: null,
  errorMessage: null,
  shouldEvaluateOnClient: null,
  urls: null,
};

export class ValidationRule extends Component {
  kind = 'validationRule';
  type = 'ValidationRule';

  constructor(org: LocalOrg, options: ValidationRuleOptions) {
    super(org, '03d', options);
    this.metadata = {
      ...BLANKS,
      active: options.active ?? true,
      description: options.description ?? 'Keeps <bad> data out & says why.',
      errorConditionFormula: options.formula ?? 'ISBLANK(Id) &&\n  1 < 2',
      errorDisplayField: options.field ?? null,
      errorMessage: options.message ?? `${options.name.replaceAll('_', ' ')}.`,
    };
  }

  get active() {
    return this.metadata.active;
  }

  checked(sent) {
    const metadata = this.replacement(sent, BLANKS, ['errorConditionFormula', 'errorMessage']);
    this.checkManaged(metadata, 'active', this.features.managedRulesSwitchable);
    return metadata;
  }

  fire(row, save: Save) {
    if (!this.starts(row, save)) return;
    const { errorMessage, errorDisplayField } = this.metadata;
    if (!this.features.plainValidationErrors)
      reject('FIELD_CUSTOM_VALIDATION_EXCEPTION', `Validation error: ${errorMessage}`);
    reject('FIELD_CUSTOM_VALIDATION_EXCEPTION', errorMessage, ...(errorDisplayField ? [errorDisplayField] : []));
  }

  toolingRows() {
    const { metadata } = this;
    const row = {
      ...this.commonColumns(),
      ValidationName: this.options.name,
      Active: metadata.active,
      Description: metadata.description,
      EntityDefinitionId: durableId(this.object),
      ErrorDisplayField: metadata.errorDisplayField ?? 'Top of Page',
      ErrorMessage: metadata.errorMessage,
      FullName: this.fullName,
      Metadata: metadata,
    };
    return { ValidationRule: [row] };
  }
}
