// Removes what a terminal and curl print around a response.

// biome-ignore lint/suspicious/noControlCharactersInRegex: curl sets header names in bold
const TERMINAL_STYLE = /\x1b\[[\d;]*m|\x1b\]8;[^\x1b]*\x1b\\/g;
const METER_HEADING = /^\s*(% Total\s+% Received|Dload\s+Upload)/;
/** A row has no line break after it, so whatever curl prints next is joined to its end. */
const METER_ROW =
  /^ {0,3}\d{1,3} +(?:[\d.]+[kMGT]? +){7}(?:[-\d]+(?::[-\d]{2}){1,2} +){0,3}[\d.]+[kMGT]?/;
const CURL_ERROR = /curl: \((\d+)\) [^"]*$/;

export interface Output {
  lines: string[];
  /** Each `curl: (7) …` message. */
  errors: { code: number; message: string }[];
}

export function cleanOutput(text: string): Output {
  const output: Output = { lines: [], errors: [] };
  const plain = text.replace(/^\uFEFF/, '').replace(TERMINAL_STYLE, '');
  for (const raw of plain.split(/\r\n|\r|\n/)) {
    if (METER_HEADING.test(raw)) continue;
    const error = CURL_ERROR.exec(raw);
    if (error) output.errors.push({ code: Number(error[1]), message: error[0] });
    const line = raw.slice(0, error?.index).replace(METER_ROW, '');
    if (line === raw || line.trim() !== '') output.lines.push(line);
  }
  return output;
}

/** Where the JSON object or array at the start of `text` closes, if it does. */
export function endOfJson(text: string): number | undefined {
  if (!/^[{[]/.test(text)) return undefined;
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index += 1) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth += 1;
    else if ((character === '}' || character === ']') && --depth === 0) return index + 1;
  }
  return undefined;
}
