import type { ComponentProps } from 'react';
import { Page, Tabs } from '../parts/page';
import { useAddress } from '../shell/project';

// No agent can be called "-".
export function AgentsPage({ children, ...page }: Omit<ComponentProps<typeof Page>, 'title'>) {
  const address = useAddress();
  const tabs = {
    Agents: address('agents'),
    Roles: address('agents', '-', 'roles'),
    'Budgets and usage': address('agents', '-', 'budgets'),
    'Pools and accounts': address('agents', '-', 'pools'),
  };
  return (
    <Page title="Agents" {...page}>
      <Tabs label="Agents and their limits" tabs={tabs} />
      {children}
    </Page>
  );
}
