/** `weav` and `zay` are only to be extended: their guides leave most of the scheme unsaid. */
export type SchemeName =
  'standard-webhooks' | 'svix' | 'stripe' | 'github' | 'shopify' | 'slack' | 'square';

/** What is signed, and how the signature travels. Null drops an inherited field. */
export interface SchemeDocument {
  version?: 1;
  extends?: SchemeName | 'weav' | 'zay';
  algorithm?: 'hmac-sha256';
  /** The signed string, with `{id}`, `{timestamp}`, `{method}`, `{url}`, `{path}` and `{body}`. */
  template?: string;
  encoding?: 'hex' | 'base64';
  /** How a secret becomes the key. */
  keyEncoding?: 'text' | 'hex' | 'base64';
  /** Dropped from the front of a secret before it is decoded. */
  keyPrefix?: string | null;
  signatureHeader?: string;
  /** What each signature starts with. Entries with another label are skipped. */
  signaturePrefix?: string | null;
  /** What separates the entries of a header that can hold several. */
  separator?: ' ' | ',' | ';' | null;
  idHeader?: string | null;
  timestampHeader?: string | null;
  /** The label of the timestamp's entry in the signature header. */
  timestampPrefix?: string | null;
  /** The timestamp's path in the JSON body. */
  timestampField?: string | null;
  timestampUnit?: 'seconds' | 'milliseconds' | 'rfc3339' | null;
  /** On either side of now. @default 300000 */
  toleranceMs?: number;
  /** Other names under which a header is accepted. */
  aliases?: readonly { header: string; alias: string }[];
}
