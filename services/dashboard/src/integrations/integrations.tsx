import { Card, Empty, Page } from '../parts/page';
import { useMayAct } from '../shell/visitor';
import { Tokens } from './tokens';
import { Webhooks } from './webhooks';

const Closed = ({ title, who }: { title: string; who: string }) => (
  <Card title={title}>
    <Empty title="Your role does not show them">Only {who} may see and change them.</Empty>
  </Card>
);

export function Integrations() {
  const [isOperator, isAdmin] = [useMayAct(), useMayAct('admin')];
  return (
    <Page title="Integrations" lead="Where messages go, and who may call Steward.">
      {isOperator ? <Webhooks /> : <Closed title="Webhooks" who="operators and admins" />}
      {isAdmin ? <Tokens /> : <Closed title="Tokens" who="admins" />}
    </Page>
  );
}
