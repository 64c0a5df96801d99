const LARGEST_DOCUMENT = 1 << 20;

export async function readDocument(file: File): Promise<string> {
  if (file.size > LARGEST_DOCUMENT) throw new Error('A document can be at most 1 MiB.');
  return (await file.text()).replace(/\r\n?/g, '\n');
}

export function download(name: string, text: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
