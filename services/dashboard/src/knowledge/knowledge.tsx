import type { ReactNode } from 'react';
import { Page, Tabs } from '../parts/page';
import { useAddress } from '../shell/project';

export function KnowledgePage({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  const address = useAddress();
  const tabs = {
    Memories: address('knowledge'),
    Documents: address('knowledge', 'documents'),
    'Dead code': address('knowledge', 'ledger'),
    Errors: address('knowledge', 'errors'),
    Channels: address('knowledge', 'channels'),
  };
  return (
    <Page title="Knowledge" actions={actions}>
      <Tabs label="Kinds of knowledge" tabs={tabs} />
      {children}
    </Page>
  );
}
