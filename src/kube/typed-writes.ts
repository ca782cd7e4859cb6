import type { V1ClusterRole, V1ClusterRoleBinding, V1Role, V1RoleBinding } from '@kubernetes/client-node';
import {
  AppsV1ApiRequestFactory,
  AppsV1ApiResponseProcessor,
} from '@kubernetes/client-node/dist/gen/apis/AppsV1Api.js';
import {
  RbacAuthorizationV1ApiRequestFactory,
  RbacAuthorizationV1ApiResponseProcessor,
} from '@kubernetes/client-node/dist/gen/apis/RbacAuthorizationV1Api.js';
import type { RequestContext } from '@kubernetes/client-node/dist/gen/http/http.js';
import type { Address } from './resource.ts';
import type { Request } from './transport.ts';
import { configuration, type Decoder, messageFrom, modelSink } from './typed-request.ts';

const apps = new AppsV1ApiRequestFactory(configuration);
const scaled = new AppsV1ApiResponseProcessor();
const rbac = new RbacAuthorizationV1ApiRequestFactory(configuration);
const created = new RbacAuthorizationV1ApiResponseProcessor();

/** Builds a write request with client-node. Returns undefined if client-node has no operation for the write. */
export async function typedWrite(
  method: string,
  { group, version, resource, subresource, namespace = '', name = '' }: Address,
  body: unknown,
  { dryRun, fieldManager }: { dryRun: string | undefined; fieldManager: string | undefined },
): Promise<Omit<Request<unknown>, 'policy'> | undefined> {
  const query = [/* pretty */ undefined, dryRun, fieldManager] as const;
  const request = async (built: Promise<RequestContext>, decode: Decoder<unknown>) => ({
    ...messageFrom(await built),
    sink: () => modelSink(decode),
  });
  switch (`${method} ${group}/${version}/${resource}${subresource ? `/${subresource}` : ''}`) {
    case 'PATCH apps/v1/deployments/scale':
      return request(
        apps.patchNamespacedDeploymentScale(name, namespace, body, ...query),
        scaled.patchNamespacedDeploymentScaleWithHttpInfo,
      );
    case 'PATCH apps/v1/statefulsets/scale':
      return request(
        apps.patchNamespacedStatefulSetScale(name, namespace, body, ...query),
        scaled.patchNamespacedStatefulSetScaleWithHttpInfo,
      );
    case 'PATCH apps/v1/replicasets/scale':
      return request(
        apps.patchNamespacedReplicaSetScale(name, namespace, body, ...query),
        scaled.patchNamespacedReplicaSetScaleWithHttpInfo,
      );
    case 'POST rbac.authorization.k8s.io/v1/roles':
      return request(
        rbac.createNamespacedRole(namespace, body as V1Role, ...query),
        created.createNamespacedRoleWithHttpInfo,
      );
    case 'POST rbac.authorization.k8s.io/v1/rolebindings':
      return request(
        rbac.createNamespacedRoleBinding(namespace, body as V1RoleBinding, ...query),
        created.createNamespacedRoleBindingWithHttpInfo,
      );
    case 'POST rbac.authorization.k8s.io/v1/clusterroles':
      return request(
        rbac.createClusterRole(body as V1ClusterRole, ...query),
        created.createClusterRoleWithHttpInfo,
      );
    case 'POST rbac.authorization.k8s.io/v1/clusterrolebindings':
      return request(
        rbac.createClusterRoleBinding(body as V1ClusterRoleBinding, ...query),
        created.createClusterRoleBindingWithHttpInfo,
      );
    default:
      return undefined;
  }
}
