import { useState } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Dialog } from '../parts/dialog';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';

const roles = {
  reader: 'Reader: only reads',
  agent: 'Agent: claims and creates work, and writes knowledge',
  operator: 'Operator: does all but manage tokens',
  admin: 'Admin: does everything',
};

function NewToken() {
  const [token, setToken] = useState('');
  return (
    <>
      <Opener label="New token" needs="admin">
        {(close) => (
          <FormDialog
            title="New token"
            verb="Create"
            draft="token/new"
            needs="admin"
            run={async ({ name, role }, { requestId }) => {
              const made = await api.tokens.createToken({ name: name?.trim() || undefined, role, requestId });
              close();
              setToken(made.token);
            }}
            onClose={close}
          >
            <Field name="name" label="Name" hint="It stands for the caller in histories." />
            <Field name="role" label="Role" options={roles} />
          </FormDialog>
        )}
      </Opener>
      {token && (
        <Dialog title="Copy the token now" onClose={() => setToken('')}>
          <div className="stack">
            <input
              aria-label="The new token"
              readOnly
              value={token}
              onFocus={({ target }) => target.select()}
            />
            <p className="quiet">It is not shown again.</p>
            <div className="row end">
              <button onClick={() => setToken('')}>Done</button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}

export function Tokens() {
  return (
    <Card title="Tokens" aside={<NewToken />}>
      <Loaded query={useRead(api.tokens.listTokens, {})}>
        {({ tokens }) => (
          <Table
            name="tokens"
            rows={tokens}
            keyOf={({ id }) => id}
            columns={{
              Name: ({ name }) => <span className="title">{name}</span>,
              Id: ({ id }) => <span className="id">{id}</span>,
              Role: ({ role }) => role,
              Made: ({ createdAt }) => <Time at={createdAt} />,
              _Actions: ({ id, name }) => (
                <Action
                  about={name}
                  needs="admin"
                  danger
                  confirm={`Whoever uses ${id} is signed out, in every project.`}
                  run={() => api.tokens.revokeToken({ id })}
                >
                  Revoke
                </Action>
              ),
            }}
            sorts={{ Name: ({ name }) => name, Role: ({ role }) => role, Made: ({ createdAt }) => createdAt }}
            empty={<Empty title="No tokens">Give each person and program one of its own.</Empty>}
          />
        )}
      </Loaded>
    </Card>
  );
}
