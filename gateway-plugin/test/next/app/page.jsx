export default () => <p>Free for everyone</p>;
