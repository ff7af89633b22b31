/** Fails a whole call. */
export class ApiError extends Error {
  errorCode: string;
  status: number;
  constructor(errorCode: string, message: string, status = 400) {
    super(message);
    this.name = this.errorCode = errorCode;
    this.status = status;
  }
}

/** Fails one row of a write. */
export class RowError extends Error {
  statusCode: string;
  fields: string[];
  constructor(statusCode: string, message: string, fields: string[] = []) {
    super(message);
    this.name = this.statusCode = statusCode;
    this.fields = fields;
  }

  toJSON() {
    return { statusCode: this.statusCode, message: this.message, fields: this.fields };
  }
}

export const notFound = () => new ApiError('NOT_FOUND', 'The requested resource does not exist', 404);

export function reject(statusCode: string, message: string, ...fields: string[]): never {
  throw new RowError(statusCode, message, fields);
}
