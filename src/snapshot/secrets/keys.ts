/** Words that mark a secret anywhere in a key, as in PGPASSWORD. "Secret store" and "secrets manager" are products. */
const ANYWHERE =
  /passw(?:or)?d|passphrase|passcode|secret(?!s?(?:manager|store))|token|credential|signature|cookie|dockerconfigjson|(?:api|access|private|account|license|encryption|master|signing|ssl|tls|ssh)key|(?:db|sql|admin|root|user|store|key)pass(?![a-z])/;
/** Words that are too short to match inside another word, such as `bypass` or `design`. */
const WHOLE_WORD = /^(?:pass|pwd|pw|creds?|sig|jwt|psk|otp|pin|salt)$/;
/** Words that count only at the end of a key, because they also start error names such as AuthorizationFailed. */
const LAST_WORD = /^(?:auth|authorization)$/;
/** Words that make "key" a lookup key and not a credential, as in `labelKey`. */
const INDEX = /^(?:object|label|annotation|topology|taint|cache|queue|resource|tag|foreign|idempotency)$/;
/** Suffixes of keys that only refer to a secret, such as `secretName`. Rules may need their values. */
const POINTER = /^(?:names?|namespace|refs?|kind)$/;

export function wordsOf(key: string): string[] {
  return (key.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

/** Returns true if the key's value is often a Secret's name instead of a secret. A password is never a name. */
export function mayNameSecret(key: string): boolean {
  return /^(?:secrets?|credentials?|creds|token|key)$/.test(wordsOf(key).at(-1) ?? '');
}

/** Returns true if the key's value may be a secret, whatever the key's case or separators. */
export function isSecretKey(key: string): boolean {
  const words = wordsOf(key);
  const last = words.at(-1) ?? '';
  if (POINTER.test(last)) return false;
  return (
    ANYWHERE.test(words.join('')) ||
    LAST_WORD.test(last) ||
    words.some((word) => WHOLE_WORD.test(word)) ||
    // Controllers use a bare `key` for the object that they are reconciling.
    words.some(
      (word, index) => /^keys?$/.test(word) && words.length > 1 && !INDEX.test(words[index - 1] ?? ''),
    )
  );
}
