"""The app with its window closed: the tray icon, notifications, and waking from sleep."""
