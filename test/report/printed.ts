import { connected } from '../../src/report/connection.ts';
import { NO_ROUTE } from '../../src/text/command.ts';

/** A document or any part of one, with its commands as `-o json` prints them. */
export const printed = (value, route = NO_ROUTE) => connected({ value }, route).value;
