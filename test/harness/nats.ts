import { connect } from '@nats-io/transport-node';
import { natsOptions, readConfig } from '@steward/service';
import type { Servers } from './servers';

/** A client of the servers' NATS, logged in as the services are. */
export const connectNats = ({ env }: Pick<Servers, 'env'>) => connect(natsOptions(readConfig(env)));
