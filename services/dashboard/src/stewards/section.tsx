import type { ReactNode } from 'react';
import { Page, Tabs } from '../parts/page';
import { useAddress } from '../shell/project';

export function StewardsPage({ actions, children }: { actions: ReactNode; children: ReactNode }) {
  const address = useAddress();
  const tabs = { Stewards: address('stewards'), Playbooks: address('stewards', '-', 'playbooks') };
  return (
    <Page
      title="Stewards"
      lead="They keep the repository healthy, on a schedule or an event."
      actions={actions}
    >
      <Tabs label="Stewards and their playbooks" tabs={tabs} />
      {children}
    </Page>
  );
}
