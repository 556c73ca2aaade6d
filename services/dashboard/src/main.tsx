import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { queries } from './api/queries';
import { reloadWithOtherTabs } from './api/transport';
import { watchButtons } from './parts/steady';
import { App } from './shell/app';
import { applyTheme } from './shell/theme';
import './styles/theme.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/forms.css';
import './styles/tables.css';
import './styles/messages.css';
import './styles/views.css';
import './styles/settings.css';
import './styles/admin.css';
import './styles/insight.css';
import 'react-diff-view/style/index.css';
import './styles/review.css';

applyTheme();
reloadWithOtherTabs();
watchButtons();
createRoot(document.getElementById('root') ?? document.body).render(
  <QueryClientProvider client={queries}>
    <BrowserRouter>
      <App />
    </BrowserRouter>
  </QueryClientProvider>,
);
