/** The context that a credential plugin or a token refresh runs in. */
export interface AuthContext {
  env: NodeJS.ProcessEnv;
  warn(text: string): void;
  closed: AbortSignal;
}
