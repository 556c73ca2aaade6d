const TOKEN =
  /(?<=^|\s)#.*|\$\(dirname [^)]*\)\S*|\$\(|[;&|()`\n]|(?:\\[^]|"(?:\\[^]|[^"\\])*"|'[^']*'|\$\{[^}]*\}|\$(?!\()|[^\s;&|()`"'\\$])+/g;

/** The words of each simple command. It is enough to see what is started: nothing is run or expanded. */
export function commandsOf(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of script.replace(/\\\r?\n/g, ' ').matchAll(TOKEN)) {
    if (/^([;&|()`\n]|\$\()$/.test(token)) commands.push([]);
    else if (!token.startsWith('#'))
      commands.at(-1)?.push(token.replace(/"((?:\\[^]|[^"\\])*)"|'([^']*)'/g, '$1$2').replaceAll('\\"', '"'));
  }
  return commands.filter((words) => words.length > 0);
}
