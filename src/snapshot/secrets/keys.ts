/** Telling wherever they stand, as in PGPASSWORD. A store or a manager of secrets is a product's name. */
const ANYWHERE =
  /passw(?:or)?d|passphrase|passcode|secret(?!s?(?:manager|store))|token|credential|signature|cookie|dockerconfigjson|(?:api|access|private|account|license|encryption|master|signing|ssl|tls|ssh)key|(?:db|sql|admin|root|user|store|key)pass(?![a-z])/;
/** Too short to count inside another word, such as `bypass` or `design`. */
const WHOLE_WORD = /^(?:pass|pwd|pw|creds?|sig|jwt|psk|otp|pin|salt)$/;
/** These also begin the names of errors, such as AuthorizationFailed. */
const LAST_WORD = /^(?:auth|authorization)$/;
/** A key of these kinds looks something up, and unlocks nothing. */
const INDEX = /^(?:object|label|annotation|topology|taint|cache|queue|resource|tag|foreign|idempotency)$/;
/** `secretName` says where a secret is, and a rule may need that. */
const POINTER = /^(?:names?|namespace|refs?|kind)$/;

export function wordsOf(key: string): string[] {
  return (key.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

/** Such a key is followed by a Secret's name as often as by a secret. A password is never a name. */
export function mayNameSecret(key: string): boolean {
  return /^(?:secrets?|credentials?|creds|token|key)$/.test(wordsOf(key).at(-1) ?? '');
}

/** Whether what is stored under this key may be a secret, however the key joins its words. */
export function isSecretKey(key: string): boolean {
  const words = wordsOf(key);
  const last = words.at(-1) ?? '';
  if (POINTER.test(last)) return false;
  return (
    ANYWHERE.test(words.join('')) ||
    LAST_WORD.test(last) ||
    words.some((word) => WHOLE_WORD.test(word)) ||
    // Alone, `key` is what controllers call the object that they work on.
    words.some(
      (word, index) => /^keys?$/.test(word) && words.length > 1 && !INDEX.test(words[index - 1] ?? ''),
    )
  );
}
