import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Field, listOf } from '../parts/field';
import { FormDialog } from '../parts/form';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { NextTimes } from '../stewards/triggers';

function WebhookForm({ onClose }: { onClose: () => void }) {
  const project = useProject();
  return (
    <FormDialog
      title="Add a webhook"
      verb="Add"
      draft="webhook/new"
      initial={{ channels: 'inbox' }}
      run={({ url, format, channels, digest, timezone }, { requestId }) =>
        api.messages.addWebhook({
          project,
          url: url?.trim(),
          format,
          channels: listOf(channels, /[\s,]/),
          digest: digest?.trim() || undefined,
          timezone: timezone?.trim() || undefined,
          requestId,
        })
      }
      onClose={onClose}
    >
      {({ digest, timezone }) => (
        <>
          <Field
            name="url"
            label="URL"
            hint="It is stored encrypted, and only its origin is ever shown."
            required
            secret
            code
          />
          <div className="pair">
            <Field name="format" label="Format" options={{ json: 'JSON', slack: 'Slack' }} />
            <Field
              name="channels"
              label="Channels"
              faults="channel agent"
              hint="Such as inbox, @m-steward-1"
            />
          </div>
          <div className="pair">
            <Field
              name="digest"
              label="Digest schedule"
              hint="Such as 0 8 * * 1-5. With no channel, it gets only digests."
              code
            />
            <Field name="timezone" label="Time zone" placeholder="UTC" hint="Such as Europe/Berlin" />
          </div>
          {digest && <NextTimes schedule={digest} timezone={timezone} />}
        </>
      )}
    </FormDialog>
  );
}

export function Webhooks() {
  return (
    <Card
      title="Webhooks"
      aside={<Opener label="Add a webhook">{(close) => <WebhookForm onClose={close} />}</Opener>}
    >
      <Loaded query={useRead(api.messages.listWebhooks, { project: useProject() })}>
        {({ webhooks }) => (
          <Table
            name="webhooks"
            rows={webhooks}
            keyOf={({ id }) => id}
            columns={{
              Address: ({ id, origin, format, lastError }) => (
                <>
                  <p className="title">{origin}</p>
                  <p className="quiet">
                    {id} · {format}
                  </p>
                  {lastError && <p className="problem">{lastError}</p>}
                </>
              ),
              Channels: ({ channels }) => channels.join(', '),
              Digest: ({ digest, timezone, nextDigestAt }) =>
                digest && (
                  <>
                    <code>{digest}</code> {timezone}, next <Time at={nextDigestAt} />
                  </>
                ),
              Waiting: ({ pending }) => pending,
              Added: ({ createdAt }) => <Time at={createdAt} />,
              _Actions: ({ id }) => (
                <Action
                  about={id}
                  danger
                  confirm="What it has not delivered is dropped."
                  run={() => api.messages.removeWebhook({ id })}
                >
                  Remove
                </Action>
              ),
            }}
            sorts={{
              Address: ({ origin }) => origin,
              Waiting: ({ pending }) => pending,
              Added: (it) => it.createdAt,
            }}
            empty={
              <Empty title="No webhooks">
                One posts each later message of some channels to Slack, or to any URL.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
