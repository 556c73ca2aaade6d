import type { ServerPorts } from '../home/ports';
import type { Launch } from '../supervision/keep-running';

export interface Server {
  ports: (keyof ServerPorts)[];
  launch: (program: string, dataDir: string, ports: ServerPorts, home: string) => Launch | Promise<Launch>;
}
