// Runs the rules and text of preflight or audit on a List, since those commands read no dump.
// Arguments: COMMAND FILE
import { readFileSync } from 'node:fs';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { audit } from '../../src/preflight/audit.ts';
import { forecast } from '../../src/preflight/forecast.ts';
import { screen } from '../../src/preflight/screening.ts';
import { auditText } from '../../src/report/audit.ts';
import { forecastText } from '../../src/report/forecast.ts';
import { styleOf } from '../../src/report/style.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { snapshotOf } from '../snapshot/build.ts';

const [command, file] = process.argv.slice(2);
const { items } = JSON.parse(readFileSync(file, 'utf8'));
// snapshotOf adds the namespaces.
const snapshot = snapshotOf(items.filter(({ kind }) => kind !== 'Namespace'));
const objects = new ObjectIndex(snapshot.objects);
const view = () => new View(snapshot, objects, builtInCatalog);
const style = styleOf(false);

process.stdout.write(
  command === 'audit'
    ? auditText(audit(view(), scopeOf([], {}), screen(view())), style)
    : forecastText(forecast(view(), objects.select('namespaces'), [], 'background', []), style),
);
