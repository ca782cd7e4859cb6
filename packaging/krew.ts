// Writes the krew manifest for the archives in a directory: npm run krew -- REPOSITORY_URL [DIRECTORY]
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import manifest from '../package.json' with { type: 'json' };
import { executableName, platformOf } from './names.ts';

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(1);
}

const [repository = '', directory = 'build'] = process.argv.slice(2);
if (!URL.canParse(repository)) fail('give the URL of the repository where the archives will be released');
const homepage = repository.replace(/\/$/, '');
const version = `v${manifest.version}`;

const platforms = (existsSync(directory) ? readdirSync(directory) : []).sort().flatMap((file) => {
  const platform = platformOf(file);
  if (!platform) return [];
  return {
    selector: { matchLabels: platform },
    uri: `${homepage}/releases/download/${version}/${file}`,
    sha256: createHash('sha256')
      .update(readFileSync(join(directory, file)))
      .digest('hex'),
    bin: executableName(platform.os),
  };
});
if (platforms.length === 0) fail(`${directory} has no archive of ${version}. Run npm run binary first`);

// krew wants the file to be named after the plugin.
const path = join(directory, 'stuck.yaml');
const spec = {
  version,
  homepage,
  shortDescription: 'Find out why objects are stuck in Terminating',
  description: `${manifest.description}.\nIt names the cause with its evidence, and changes nothing until you confirm.\n`,
  platforms,
};
const plugin = {
  apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
  kind: 'Plugin',
  metadata: { name: 'stuck' },
  spec,
};
writeFileSync(path, dump(plugin, { lineWidth: -1 }));
console.log(path);
