import { InvalidInputError } from '@steward/api';
import { openTemporalFront } from '@steward/proxy';
import { splitAddress, type Config } from '@steward/service';

/** Puts a login before the Temporal of Compose or of the chart. Runners may call it, and only the admin sees its UI. */
export async function serveTemporalFront(config: Config) {
  const [server, ui] = [config.get('STEWARD_TEMPORAL_ADDRESS'), config.get('STEWARD_TEMPORAL_UI_URL')];
  if (!ui?.startsWith('http://'))
    throw new InvalidInputError(
      "STEWARD_TEMPORAL_UI_URL must be set to the http:// address of the server's UI",
    );
  const { hostname, port } = new URL(ui);
  const admin = config.get('STEWARD_ADMIN_TOKEN');
  const close = await openTemporalFront({
    grpc: {
      listen: splitAddress(config.get('STEWARD_LISTEN')),
      target: () => splitAddress(server),
      tokens: [admin, config.get('STEWARD_RUNNER_TOKEN')],
    },
    ui: {
      listen: splitAddress(config.get('STEWARD_HTTP_LISTEN')),
      target: () => ({ host: hostname, port: Number(port || 80) }),
      tokens: [admin],
    },
  });
  return { started: Promise.resolve(), stop: () => Promise.resolve().then(close) };
}
