// Decides whether a field's value identifies something outside the cluster. The rules use only the type, paths and
// values, so that they also apply to the identifiers stored in older snapshots.
import { isInRange } from '../model/cidr.ts';
import type { ExternalId } from './schema/body.ts';
import { wordsOf } from './secrets/keys.ts';
import { isBuiltInGroup, splitTypeKey } from './types.ts';

/** Formats that identify a cloud provider's resource, whatever the field is called. */
const PROVIDER_FORMATS = [
  /^arn:[\w-]+:[\w-]+:/,
  /^\/subscriptions\/[\w-]+\//i,
  /^((https:)?\/\/[\w.-]+\.googleapis\.com\/([\w-]+\/){0,2})?projects\/[\w.:-]+\/\w+\//,
  /^(ocid1\.|crn:v1:|(s3a?|gs|abfss?|wasbs?|oss):\/\/)/,
  /^[a-z]{1,12}-(0[0-9a-f]{16}|[0-9a-f]{8})$/,
];
/** The last words of a field that contains an identifier. */
const ID_FIELD =
  /(^| )(ids?|arns?|ocid|identifier|handle|self link|bucket|disk uri|(bucket|external|database|db|disk|pd|topic|share|instance) name)$/;
/** A queue name refers to another Kubernetes object, such as a scheduler's queue, as often as to an external queue. */
const QUEUE_FIELD = /(^| )queue name$/;
/** In a status, these fields give the address of what was created. In a spec, they give a service that is only used. */
const ADDRESS_FIELD = /(^| )(url|uri|endpoint|host ?name|host|fqdn|dns name|domain name|ips?|address(es)?)$/;

/** The Kubernetes API's names for in-cluster IPs. These IPs may be in a public range, as with IPv6. */
const CLUSTER_IP_PATH = /(\.p|P)odIP|(\.h|H)ostIP|(\.s|S)erviceIP|(\.c|C)lusterIP/;
/** A load balancer is outside the cluster, and so is a resource that calls one of its addresses private. */
const EXTERNAL_ADDRESS_PATH = /loadBalancer|private/i;
const CLUSTER_DNS_NAME = /\.(svc|svc\.[\w-]+\.local|cluster\.local)\.?$/;
const PRIVATE_RANGES = [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'],
  ...['192.168.0.0/16', '::/127', 'fc00::/7', 'fe80::/10'],
];
/** A Kubernetes object as `NAMESPACE_NAME_GROUP_KIND`: ObjMetadata in kubernetes-sigs/cli-utils. */
const OBJECT_ID =
  /^[a-z0-9-]*_[\w.-]+_(|apps|autoscaling|batch|policy|[a-z0-9-]+\.[a-z0-9.-]+)_[A-Z][A-Za-z0-9]*$/;

export function hasProviderFormat(value: string): boolean {
  return PROVIDER_FORMATS.some((format) => format.test(value));
}

/** Returns true if a field's name suggests an identifier or an address. `externalOnly` then checks the value. */
export function isCandidateField(path: string): boolean {
  const field = fieldWords(path);
  return (
    ID_FIELD.test(field) ||
    QUEUE_FIELD.test(field) ||
    (path.startsWith('status.') && ADDRESS_FIELD.test(field))
  );
}

/** Returns the candidates, from one object of this type, that have evidence of being outside the cluster. */
export function externalOnly(type: string, candidates: ExternalId[]): ExternalId[] {
  const proven = candidates.filter(isExternal);
  // The only built-in types with candidates are those that represent something external, such as a PV.
  const isExternalObject = proven.length > 0 || isBuiltInGroup(splitTypeKey(type).group);
  return candidates.filter((id) => {
    if (proven.includes(id)) return true;
    // A queue name is external if the object is that queue, or has another external identifier.
    return QUEUE_FIELD.test(fieldWords(id.path)) && (isExternalObject || type.includes('queue'));
  });
}

function isExternal({ path, value }: ExternalId): boolean {
  if (hasProviderFormat(value)) return true;
  const field = fieldWords(path);
  if (ID_FIELD.test(field)) return !OBJECT_ID.test(value);
  if (!ADDRESS_FIELD.test(field) || CLUSTER_IP_PATH.test(path)) return false;
  return EXTERNAL_ADDRESS_PATH.test(path) || isExternalAddress(value);
}

/** Returns false for a private IP, a cluster DNS name, or a host with no domain, such as a Service's short name. */
function isExternalAddress(address: string): boolean {
  const [, scheme, authority = ''] = /^(?:([\w+.:-]+):\/\/)?([^/]*)/.exec(address) ?? [];
  const [, host = authority, port] =
    /^\[(.*)\](:\d+)?$/.exec(authority) ?? /^([^:]*)(:\d+)$/.exec(authority) ?? [];
  // In a URI such as `az://backups/db`, the first part is a bucket and not a host.
  if (!/[.:]/.test(host)) return !!scheme && !port && !scheme.startsWith('http');
  return !CLUSTER_DNS_NAME.test(host) && !PRIVATE_RANGES.some((range) => isInRange(host, range));
}

/** Returns the words of a path's last key. `bucket.name` gives the same words as `bucketName`. */
function fieldWords(path: string): string {
  const keys = path.split('.');
  const wordsAt = (index: number): string =>
    wordsOf((keys.at(index) ?? '').replace(/(ID|ARN|IP)s$/, '$1')).join(' ');
  return wordsAt(-1) === 'name' ? `${wordsAt(-2)} name` : wordsAt(-1);
}
