mod catalogues;
mod literals;
mod translating;
