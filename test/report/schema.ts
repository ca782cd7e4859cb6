import { Ajv } from 'ajv';
import { expect } from 'vitest';
import schema from '../../docs/report.schema.json' with { type: 'json' };
import { printed } from './printed.ts';

const validate = new Ajv({ allErrors: true, strict: true }).compile(schema);

/** Checks a report, parsed or as JSON text, against the schema that the package ships. */
export function expectValidReport(json: unknown): void {
  validate(JSON.parse(typeof json === 'string' ? json : JSON.stringify(printed(json))));
  const problems = (validate.errors ?? []).map((error) => `${error.instancePath} ${error.message}`);
  expect(problems, 'the report breaks docs/report.schema.json').toEqual([]);
}
