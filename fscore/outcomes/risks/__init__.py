"""What two classes and survival share: a risk beside an outcome that is yes or no."""
