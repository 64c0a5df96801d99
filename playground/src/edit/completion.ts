// Completion from a JSON Schema. It reads only the text before the cursor, because a document
// that is being typed seldom parses.
import type { Completion, CompletionResult, CompletionSource } from '@codemirror/autocomplete';

export interface Schema {
  $ref?: string;
  description?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  items?: Schema;
  definitions?: Record<string, Schema>;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

/** An object or array that is open at the cursor. */
interface Scope {
  isArray: boolean;
  names: string[];
  /** In an object, whether the last name is waiting for its value. */
  inValue: boolean;
}

const TOKEN = /"((?:[^"\\\n]|\\.)*)("?)|[{}[\]:,]/g;

function scan(text: string): { scopes: Scope[]; openQuote: number | undefined } {
  const scopes: Scope[] = [];
  for (const { 0: token, 1: content, 2: closingQuote, index } of text.matchAll(TOKEN)) {
    const scope = scopes.at(-1);
    if (content !== undefined) {
      if (!closingQuote && index + token.length === text.length)
        return { scopes, openQuote: index };
      if (scope && !scope.inValue) scope.names.push(content);
    } else if (token === '{' || token === '[') {
      scopes.push({ isArray: token === '[', names: [], inValue: false });
    } else if (token === '}' || token === ']') {
      scopes.pop();
    } else if (scope) {
      scope.inValue = token === ':';
    }
  }
  return { scopes, openQuote: undefined };
}

/** The schema, and every one that it refers to or offers as an alternative. */
function expand(root: Schema, schema: Schema | undefined): Schema[] {
  if (!schema) return [];
  const { $ref, allOf = [], anyOf = [], oneOf = [] } = schema;
  const referred = $ref ? root.definitions?.[$ref.replace('#/definitions/', '')] : undefined;
  return [
    schema,
    ...[referred, ...allOf, ...anyOf, ...oneOf].flatMap((part) => expand(root, part)),
  ];
}

function schemasInside(root: Schema, scopes: Scope[]): Schema[] {
  let schemas = expand(root, root);
  for (const { isArray, names } of scopes) {
    schemas = schemas.flatMap(({ items, properties }) =>
      expand(root, isArray ? items : properties?.[names.at(-1) ?? '']),
    );
  }
  return schemas;
}

function option(value: unknown, info: string | undefined, suffix = ''): Completion {
  return { label: String(value), apply: JSON.stringify(value) + suffix, ...(info && { info }) };
}

function valueOptions(schema: Schema): Completion[] {
  if ('const' in schema) return [option(schema.const, schema.description)];
  const isFlag = schema.type === 'boolean';
  return (schema.enum ?? (isFlag ? [true, false] : [])).map((value) => option(value, undefined));
}

function nameOptions(schema: Schema, taken: string[], suffix: string): Completion[] {
  return Object.entries(schema.properties ?? {})
    .filter(([name]) => !taken.includes(name))
    .map(([name, { description }]) => option(name, description, suffix));
}

export function completeFrom(root: Schema): CompletionSource {
  return (context): CompletionResult | null => {
    const { state, pos } = context;
    const { scopes, openQuote } = scan(state.sliceDoc(0, pos));
    const scope = scopes.at(-1);
    const word = context.matchBefore(/[\w$-]+/);
    if (!scope || (openQuote === undefined && !word && !context.explicit)) return null;

    const restOfLine = state.sliceDoc(pos, state.doc.lineAt(pos).to);
    const restOfString = openQuote === undefined ? '' : (/^[\w$-]*"/.exec(restOfLine)?.[0] ?? '');
    const hasColon = /^\s*:/.test(restOfLine.slice(restOfString.length));
    const options =
      scope.isArray || scope.inValue
        ? schemasInside(root, scopes).flatMap(valueOptions)
        : schemasInside(root, scopes.slice(0, -1)).flatMap((schema) =>
            nameOptions(schema, scope.names, hasColon ? '' : ': '),
          );

    // The quotes are replaced too, so they are kept out of the match by filtering here.
    const from = openQuote ?? word?.from ?? pos;
    const typed = state.sliceDoc(from, pos).replace('"', '').toLowerCase();
    return {
      from,
      to: pos + restOfString.length,
      filter: false,
      options: options.filter(({ label }) => label.toLowerCase().startsWith(typed)),
    };
  };
}
